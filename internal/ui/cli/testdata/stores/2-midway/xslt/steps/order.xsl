<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="xml" encoding="UTF-8" omit-xml-declaration="yes"/>
  <xsl:param name="key"/>
  <xsl:param name="plant"/>
  <xsl:template match="/">
    <Order id="{$key}" plant="{$plant}">
      <xsl:for-each select="B/R"><Line><xsl:value-of select="@n"/></Line></xsl:for-each>
    </Order>
  </xsl:template>
</xsl:stylesheet>
