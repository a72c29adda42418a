<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.keystay</groupId>
    <artifactId>keystay-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>keystay-flink-keyselector</artifactId>
  <name>Keystay for Flink</name>
  <description>A key-group assigner that keeps state where it is, and two-phase aggregation.</description>

  <properties>
    <module.name>io.keystay.flink</module.name>
    <second.flink.version>2.3.0</second.flink.version>
    <!-- A JUnit tag expression; '!soak' runs all that the first version runs. -->
    <second.flink.tests>both-versions</second.flink.tests>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.keystay</groupId>
      <artifactId>keystay-ring-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-streaming-java</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-statebackend-rocksdb</artifactId>
      <version>${flink.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>io.keystay</groupId>
      <artifactId>keystay-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-clients</artifactId>
      <version>${flink.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-failsafe-plugin</artifactId>
        <executions>
          <!-- Runs the jar that was built for one Flink on the other. -->
          <execution>
            <id>second-flink</id>
            <goals>
              <goal>integration-test</goal>
              <goal>verify</goal>
            </goals>
            <configuration>
              <groups>${second.flink.tests}</groups>
              <includes>
                <include>**/*Test.java</include>
                <include>**/*IT.java</include>
              </includes>
              <reportsDirectory>${project.build.directory}/second-flink-reports</reportsDirectory>
              <summaryFile>${project.build.directory}/second-flink-reports/summary.xml</summaryFile>
              <systemPropertyVariables>
                <tested.flink.version>${second.flink.version}</tested.flink.version>
              </systemPropertyVariables>
              <classpathDependencyExcludes>org.apache.flink:*</classpathDependencyExcludes>
              <additionalClasspathDependencies>
                <dependency>
                  <groupId>org.apache.flink</groupId>
                  <artifactId>flink-clients</artifactId>
                  <version>${second.flink.version}</version>
                </dependency>
                <dependency>
                  <groupId>org.apache.flink</groupId>
                  <artifactId>flink-statebackend-rocksdb</artifactId>
                  <version>${second.flink.version}</version>
                </dependency>
              </additionalClasspathDependencies>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>soak</id>
      <properties>
        <second.flink.tests>soak</second.flink.tests>
      </properties>
    </profile>
  </profiles>
</project>
