<!-- Upstream POMs name repositories of their own. Controllers fetch from Maven's default alone. -->
<settings>
  <mirrors>
    <mirror>
      <id>only-the-default-repository</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>file:///dev/null</url>
      <blocked>true</blocked>
    </mirror>
  </mirrors>
</settings>
