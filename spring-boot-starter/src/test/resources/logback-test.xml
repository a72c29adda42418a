<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level [%thread] %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <root level="${org.slf4j.simpleLogger.defaultLogLevel:-off}">
    <appender-ref ref="console"/>
  </root>
</configuration>
