# The tests replace the URL with their own, so a step that has one is known by its name.
# Nothing here gives up, however old it gets, and only the flow lapsed lets anything expire.
flows:
  routes:
    record: R
    key: "@k"
    fields: {plant: "@plant"}
    routes:
      north: {when: plant == "N", to: "http://127.0.0.1:8080/north"}
      south: {when: plant == "S", to: "http://127.0.0.1:8080/south"}
      others: {otherwise: true, to: "http://127.0.0.1:8080/others"}
      mapped:
        steps: &steps [{name: map, map: "http://127.0.0.1:8080/map"}, {name: check, call: "http://127.0.0.1:8080/check"}]
        to: http://127.0.0.1:8080/mapped
      archive: {to: "http://127.0.0.1:8080/archive"}
    <<: &lasting {keep: forever, retry: {for: 36500d}}
  resends:
    record: R
    key: "@k"
    steps: *steps
    <<: &plain {to: "http://127.0.0.1:8080/to", <<: *lasting}
  packs: {record: R, key: "@k", message: record, <<: *plain}
  zip: {record: R, key: "@k", <<: *plain}
  # A store knows a watched folder by its absolute path. This one is the same wherever the test runs.
  served: {record: R, key: "@k", from: {url: "dir:/proc/self/cwd/drop", settle: 10ms}, <<: *plain}
  shipments:
    types: {order: {record: Order, key: "@k"}, payment: {record: Payment, key: "@k"}}
    end: {types: [order, payment]}
    merge: Shipment
    <<: *plain
  x12: {format: x12, key: BEG03, <<: *plain}
  edifact: {format: edifact, key: BGM02.1, <<: *plain}
  converted:
    format: csv
    key: Order
    steps: [{convert: json, numbers: [Qty]}, {name: check, call: "http://127.0.0.1:8080/check"}]
    <<: *plain
  plants:
    format: csv
    key: Order
    fields: {plant: Plant}
    on_bad_record: set_aside
    routes: &plants
      north: {when: plant == "N", to: "http://127.0.0.1:8080/north"}
      others: {otherwise: true, steps: [{convert: json}], to: "http://127.0.0.1:8080/others"}
    <<: *lasting
  plants-xml: {record: Line, key: ../@id, fields: {plant: ../@plant, item: "@item"}, where: item != "draft", routes: *plants, <<: *lasting}
  json: {format: json, record: /orders, key: id, <<: *plain}
  rejected: {record: R, key: "@k", <<: *plain}
  lapsed: {record: R, key: "@k", on_bad_record: set_aside, keep: 1d, <<: *plain}
