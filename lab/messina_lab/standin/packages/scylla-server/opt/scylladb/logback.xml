<configuration>
  <appender name="journal" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%-5level %date{ISO8601} [stand-in] %logger{0} - %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="messina" level="INFO"/>
  <logger name="org.apache.cassandra.transport.PipelineConfigurator" level="INFO"/>
  <logger name="org.apache.cassandra.service.StartupChecks" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="journal"/>
  </root>
</configuration>
