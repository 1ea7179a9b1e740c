package slack

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const maxRedirects = 3

var _ mediation.Fetcher = (*Bot)(nil)

// Fetch implements mediation.Fetcher. It follows redirects itself, to check each host.
func (b *Bot) Fetch(ctx context.Context, ref string, limit int64) ([]byte, error) {
	address, err := url.Parse(ref)
	if err != nil || ref == "" {
		return nil, adapterkit.FileRejected("Slack offers no download of it: upload the file itself")
	}
	for range maxRedirects + 1 {
		ours, takesToken := b.serves(address)
		if !ours {
			return nil, adapterkit.FileRejected("it is kept outside Slack: upload the file itself")
		}
		resp, err := b.download(ctx, address, takesToken)
		if err != nil {
			b.log.Warn("cannot download a file from Slack", "error", b.scrub(err))
			return nil, adapterkit.FileUnanswered(title)
		}
		next, err := resp.Location()
		redirected := err == nil && resp.StatusCode/100 == 3
		signIn := redirected && next.Query().Has("redir") || isPage(resp)
		if !redirected && !signIn {
			return adapterkit.ReadFile(title, resp, limit)
		}
		_ = resp.Body.Close()
		address = next
		if signIn {
			b.suspectToken()
			return nil, adapterkit.FileRejected("Slack asked for a sign-in: " +
				"the app needs a valid token with the scope files:read")
		}
	}
	return nil, adapterkit.FileRejected("Slack redirected the download too many times")
}

// serves reports whether an address is Slack's, and whether it may have the bot token.
func (b *Bot) serves(address *url.URL) (ours, takesToken bool) {
	under := func(domain string) bool {
		return address.Scheme == "https" && strings.HasSuffix("."+strings.ToLower(address.Host), "."+domain)
	}
	takesToken = b.isAPIHost(address) || under("slack.com") || under("slack-gov.com")
	// Some kinds of files are redirected to a signed address there.
	return takesToken || under("slack-files.com"), takesToken
}

func (b *Bot) download(ctx context.Context, address *url.URL, withToken bool) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	if withToken {
		req.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.transport.RoundTrip(req)
}

// isPage tells a web page from a person's HTML file, which comes as an attachment.
func isPage(resp *http.Response) bool {
	return resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") &&
		!strings.HasPrefix(resp.Header.Get("Content-Disposition"), "attachment")
}
