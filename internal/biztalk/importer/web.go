package importer

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/debatch/debatch/internal/biztalk"
	"github.com/debatch/debatch/internal/config"
)

// fieldFinder returns the field that has a promoted property, or nothing.
type fieldFinder func(name, namespace string) string

// webPort makes the endpoint of an HTTP or WCF-WebHttp send port.
type webPort struct {
	*importer
	endpoint
	port     *biztalk.SendPort
	settings biztalk.Settings
	entry    *entry
	todos    []step
}

func (im *importer) webEndpoint(p *biztalk.SendPort, e *entry, field fieldFinder) (endpoint, []step) {
	w := &webPort{importer: im, endpoint: endpoint{URL: p.Transport.Address, Headers: map[string]string{}}, port: p, settings: p.Transport.Settings, entry: e}
	w.setOperation(field)
	w.setHeaders()
	w.setLogin()
	w.setTimeout()
	if safe := withoutSecrets(w.URL); safe != w.URL {
		w.URL = safe
		w.lacks("address", "has a password or a key in its address, which was not copied", "Put it back in the endpoint's `url`, or use `auth` or a header.")
	}
	if w.settings.IsTrue("UseProxy") || strings.EqualFold(w.settings.Get("ProxyToUse"), "UserSpecified") {
		e.add(left, "It used a proxy. Set `HTTPS_PROXY` or `HTTP_PROXY` where debatch runs.")
	}
	e.add(changed, "It calls %s. A redirect or a 4xx reply other than 408 and 429 suspends the message at once, with no retry.", code(w.URL))
	return w.endpoint, w.todos
}

func (w *webPort) lacks(name, what, remedy string) {
	w.todos = append(w.todos, w.entry.todo(name, "send port "+code(w.port.Name)+" "+what, "%s", remedy))
}

var urlVariable = regexp.MustCompile(`\{[^{}]*\}`)

func (w *webPort) setOperation(field fieldFinder) {
	operations, err := w.port.Transport.Operations()
	if err != nil || len(operations) != 1 {
		w.lacks("operation", "chooses among several operations", "Give each a route and an endpoint, with its `method` and `url`.")
		return
	}
	w.setMethod(cmp.Or(strings.ToUpper(operations[0].Method), http.MethodPost))
	rest := urlVariable.ReplaceAllStringFunc(operations[0].URL, func(variable string) string {
		if name := field(w.port.Transport.Variable(strings.Trim(variable, "{}"))); name != "" {
			return "{" + name + "}"
		}
		w.lacks("url", "has the variable "+code(variable)+" in its URL, and no one field has its value", "Add the field, and put its name in braces in the endpoint's `url`.")
		return withoutBraces.Replace(variable)
	})
	switch {
	case strings.HasPrefix(rest, "?"):
		w.URL += rest
	case rest != "":
		w.URL = strings.TrimSuffix(w.URL, "/") + "/" + strings.TrimPrefix(rest, "/")
	}
}

func (w *webPort) setMethod(method string) {
	switch method {
	case http.MethodPost:
	case http.MethodPut, http.MethodPatch, http.MethodDelete:
		w.Method = method
	default:
		w.lacks("method", "uses the method "+code(method)+", which sends no document", "Call the endpoint in a `map` step, with `method: GET`, and deliver its reply.")
		return
	}
	if strings.Contains(strings.ToUpper(w.settings.Get("SuppressMessageBodyForHttpVerbs")), method) {
		w.lacks("body", "sent its "+code(method)+" with no body, and debatch always sends the document", "Make sure that the receiver takes a body, or ignores it.")
	}
}

// publicHeaders are those whose values are copied. Any other may be a credential.
var publicHeaders = []string{"Accept", "Accept-Charset", "Accept-Language", "Cache-Control", "Content-Type", "Soapaction", "User-Agent"}

func (w *webPort) setHeaders() {
	if mediaType := w.settings.Get("ContentType"); mediaType != "" {
		w.Headers["Content-Type"] = mediaType
	}
	for line := range strings.Lines(w.settings.Get("HttpHeaders")) {
		name, value, found := strings.Cut(line, ":")
		if name = http.CanonicalHeaderKey(strings.TrimSpace(name)); !found {
			continue
		}
		if w.Headers[name] = strings.TrimSpace(value); !slices.Contains(publicHeaders, name) {
			w.Headers[name] = w.secret(name, "The value of header "+code(name))
		}
	}
}

// secret returns where the config is to find a value that is not copied.
func (w *webPort) secret(name, what string) string {
	name = strings.ToUpper(newNames().take(w.port.Name, "_") + "_" + newNames().take(name, "_"))
	if w.inBucket() {
		w.entry.add(left, "%s was not copied. Put it in the Secrets Manager secret %s. Until then no call is made.", what, code(name))
		return "secret:" + name
	}
	w.entry.add(left, "%s was not copied. Put it in the environment variable %s. Until then no call is made.", what, code(name))
	return "env:" + name
}

func (w *webPort) setLogin() {
	scheme := w.settings.Get("AuthenticationScheme")
	if mode := w.settings.Get("SecurityMode"); mode != "" && !strings.EqualFold(mode, "None") {
		scheme = w.settings.Get("TransportClientCredentialType")
	}
	switch strings.ToLower(scheme) {
	case "", "anonymous", "none", "certificate":
	case "basic":
		user := w.settings.Get("Username")
		if user == "" || biztalk.HasVariable(user) {
			user = w.secret("user", "The user's name")
		}
		w.Auth = map[string]login{"basic": {User: user, Password: w.secret("password", "The password")}}
	default:
		w.lacks("login", "logs in by "+code(scheme), "Give the endpoint an `auth` that the receiver takes: `basic`, `oauth2` or `aws`.")
	}
	if w.settings.Get("Certificate")+w.settings.Get("ClientCertificate") != "" {
		w.lacks("certificate", "shows a client certificate from the Windows store", "Export it, and name it in the endpoint's `tls`.")
	}
	if w.settings.IsTrue("UseAcsAuthentication") || w.settings.IsTrue("UseSasAuthentication") || w.port.Transport.HasBehaviors() {
		w.lacks("behavior", "has a WCF behavior or an Azure login, which was not copied", "If it gets a token, give the endpoint `auth.oauth2` or a header.")
	}
}

func (w *webPort) setTimeout() {
	seconds, _ := strconv.Atoi(w.settings.Get("RequestTimeout"))
	if clock, err := time.Parse(time.TimeOnly, w.settings.Get("SendTimeout")); err == nil {
		seconds = cmp.Or(seconds, clock.Hour()*3600+clock.Minute()*60+clock.Second())
	}
	if most := int(config.MaxStepTime.Seconds()); seconds > most {
		w.entry.add(changed, "Its timeout of %d seconds is cut to %d, the most that a call may take.", seconds, most)
		seconds = most
	}
	if seconds > 0 {
		w.Timeout = fmt.Sprintf("%ds", seconds)
	}
}
