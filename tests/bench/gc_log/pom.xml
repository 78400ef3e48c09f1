<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>gcmeter</groupId>
  <artifactId>gc-log-peer</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>com.microsoft.gctoolkit</groupId>
      <artifactId>gctoolkit-parser</artifactId>
      <version>3.5.0</version>
    </dependency>
    <dependency>
      <groupId>com.microsoft.gctoolkit</groupId>
      <artifactId>gctoolkit-vertx</artifactId>
      <version>3.5.0</version>
    </dependency>
  </dependencies>
</project>
