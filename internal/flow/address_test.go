package flow

import "testing"

func TestEndpoint_ShowsNoSecretOfAURL(t *testing.T) {
	for address, want := range map[string]string{
		"env:HOOK": "env:HOOK",
		"secret:arn:aws:secretsmanager:eu-west-1:123456789012:secret:a":                        "secret:arn:aws:secretsmanager:eu-west-1:123456789012:secret:a",
		"https://u:p@erp.example/orders?sig=1":                                                 "https://erp.example/orders",
		"https://hooks.slack.com/services/T01/B02/abc":                                         "https://hooks.slack.com/[hidden]",
		"https://proxy.example/services/T01/B02/abc":                                           "https://proxy.example/services/T01/B02/[hidden]",
		"https://acme.webhook.office.com/webhookb2/a@b/Incoming/c":                             "https://acme.webhook.office.com/[hidden]",
		"https://discord.com/api/webhooks/1/abc":                                               "https://discord.com/api/webhooks/[hidden]",
		"https://api.telegram.org/bot123:abc/sendMessage":                                      "https://api.telegram.org/bot123:[hidden]",
		"https://a.example/in/Zq8Rv2Xn6Lk4Wm9T/{key}":                                          "https://a.example/in/[hidden]",
		"https://a.example/in/00000000-0000-4000-8000-000000000000":                            "https://a.example/in/[hidden]",
		"https://a.example/in/9f86d081884c7d659a2feaa0c55ad015":                                "https://a.example/in/[hidden]",
		"https://a.example/in/xkqhtmwbpe3ydrnfoacgs8uizj":                                      "https://a.example/in/[hidden]",
		"https://erp.example":                                                                  "",
		"https://erp.example/hook":                                                             "",
		"https://erp.example/plants/{plant}/orders/{key}-{sequence:6}/":                        "",
		"https://erp.example/sap/opu/odata/sap/API_PRODUCTION_ORDER_2_SRV/A_ProductionOrder_2": "",
		"https://erp.example/Edi850ToOrders05/CreateProductionOrderRequestServiceV2.svc":       "",
		"https://erp.example/api/2024-05-31/purchase-orders-v2/M%C3%BCller%20%C3%96l":          "",
	} {
		if want == "" {
			want = address
		}
		// Steps are matched by addresses that were stored before or after they were hidden.
		for _, target := range []string{address, want} {
			if got := (Endpoint{Scheme: HTTP, Target: target}).String(); got != want {
				t.Errorf("%s is shown as %s, want %s", target, got, want)
			}
		}
	}
	if got := (Endpoint{Scheme: HTTP, Target: "https://chat.example/alerts", Private: true}).String(); got != "https://chat.example/[hidden]" {
		t.Errorf("got %s", got)
	}
}
