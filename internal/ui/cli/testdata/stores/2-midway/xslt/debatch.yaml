# The tests replace the URL with their own. Nothing here expires or gives up, however old it gets.
flows:
  xslt:
    record: R
    key: "@k"
    fields: {plant: "@plant"}
    steps: [{xslt: steps/order.xsl}, {name: check, call: "http://127.0.0.1:8080/check"}]
    to: http://127.0.0.1:8080/to
    keep: forever
    retry: {for: 36500d}
