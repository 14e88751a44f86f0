<!-- Debezium's JDBC sink, for PostgreSQL only. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>messina</groupId>
  <artifactId>jdbc-sink</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-jdbc</artifactId>
      <version>3.6.0.Final</version>
      <exclusions>
        <!-- The worker supplies these, and a second copy breaks class loading. -->
        <exclusion><groupId>org.apache.kafka</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.slf4j</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>com.fasterxml.jackson.core</groupId><artifactId>*</artifactId></exclusion>
        <!-- Pinned below. -->
        <exclusion><groupId>org.hibernate.orm</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.hibernate</groupId><artifactId>*</artifactId></exclusion>
        <!-- Other databases' drivers. -->
        <exclusion><groupId>com.oracle.database.jdbc</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>com.mysql</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>org.mariadb.jdbc</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>com.microsoft.sqlserver</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>com.ibm.db2</groupId><artifactId>*</artifactId></exclusion>
        <exclusion><groupId>net.sf.jt400</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.hibernate.orm</groupId>
      <artifactId>hibernate-core</artifactId>
      <version>7.2.19.Final</version>
    </dependency>
    <dependency>
      <groupId>org.hibernate.orm</groupId>
      <artifactId>hibernate-agroal</artifactId>
      <version>7.2.19.Final</version>
    </dependency>
  </dependencies>
</project>
