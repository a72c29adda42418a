<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.keystay</groupId>
    <artifactId>keystay-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>keystay-ring-core</artifactId>
  <name>Keystay ring core</name>
  <description>Consistent-hash rings and bounded load.</description>

  <properties>
    <module.name>io.keystay.ring</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.dynatrace.hash4j</groupId>
      <artifactId>hash4j</artifactId>
    </dependency>
    <dependency>
      <groupId>io.keystay</groupId>
      <artifactId>keystay-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.spy</groupId>
      <artifactId>spymemcached</artifactId>
      <version>2.12.3</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
