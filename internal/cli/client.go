package cli

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
)

// connect returns a client for the gateway that the settings name, or else the home's.
func (a *app) connect() (*client.Client, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	return clientFor(cfg)
}

func clientFor(cfg config.Config) (*client.Client, error) {
	c := &client.Client{URL: cfg.URL, Token: cfg.Token}
	if c.URL != "" && c.Token != "" {
		return c, nil
	}
	info, err := config.Running(cfg.Home)
	switch {
	case c.URL != "" && (err != nil || !sameServer(c.URL, info)):
		// The home's token is for the home's server and no other.
		return nil, errors.New("GATEWAY_URL is set, so GATEWAY_TOKEN is needed too; " +
			"`gateway token create --agent NAME` on the server makes one")
	case errors.Is(err, config.ErrNotRunning):
		return nil, fmt.Errorf("no gateway is running on %s; start one with `gateway serve`, "+
			"or set GATEWAY_URL and GATEWAY_TOKEN", cfg.Home)
	case err != nil:
		return nil, err
	case c.URL == "":
		c.URL, c.HTTP = info.URL, &http.Client{Transport: homeTransport{home: cfg.Home, direct: &http.Transport{}}}
	}
	if c.Token == "" {
		c.Token, err = config.LocalToken(cfg.Home)
	}
	return c, err
}

func sameServer(address string, info config.ServerInfo) bool {
	if u, err := url.Parse(address); err == nil && u.Hostname() == "localhost" {
		u.Host = net.JoinHostPort("127.0.0.1", u.Port())
		if u.String() == info.URL {
			return true
		}
	}
	return address == info.URL || address == info.PublicURL
}

// homeTransport sends each call to whichever server holds the home now. A wait
// thus follows a restart to another port, and never trusts what took the old one.
type homeTransport struct {
	home   string
	direct http.RoundTripper
}

func (t homeTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	info, err := config.Running(t.home)
	var address *url.URL
	if err == nil {
		address, err = url.Parse(info.URL)
	}
	if err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	req = req.Clone(req.Context())
	req.URL.Host, req.Host = address.Host, address.Host
	return t.direct.RoundTrip(req)
}
