package outbound

import (
	"strings"

	"github.com/debatch/debatch/internal/flow"
)

// MinHiddenBytes is the least part of a longer secret that is hidden, so that an echo
// that was cut short, wrapped or partly escaped is hidden too.
const MinHiddenBytes = 6

// Redact hides every part of text that is a secret, or MinHiddenBytes of one. No secret may be empty.
func Redact(text string, secrets []string) string {
	var out strings.Builder
	hiddenUntil := -1
	for i := range len(text) {
		for _, secret := range secrets {
			if end := i + min(len(secret), MinHiddenBytes); end <= len(text) && strings.Contains(secret, text[i:end]) {
				if i > hiddenUntil {
					out.WriteString(flow.Hidden)
				}
				hiddenUntil = max(hiddenUntil, end)
			}
		}
		if i >= hiddenUntil {
			out.WriteByte(text[i])
		}
	}
	return out.String()
}
