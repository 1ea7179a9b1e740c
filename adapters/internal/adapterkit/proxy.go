package adapterkit

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"os"

	"golang.org/x/net/http/httpproxy"
)

// The error leaves out the address, which may hold a password.
var errProxyScheme = errors.New("the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY " +
	"should start with http://, https://, socks5:// or socks5h://")

// proxyFromEnvironment is http.ProxyFromEnvironment with ALL_PROXY as the fallback, as in curl.
// API calls, downloads and sockets all use it.
func proxyFromEnvironment() func(*http.Request) (*url.URL, error) {
	all := os.Getenv("all_proxy")
	if all == "" {
		all = os.Getenv("ALL_PROXY")
	}
	settings := httpproxy.FromEnvironment()
	settings.HTTPProxy = cmp.Or(settings.HTTPProxy, all)
	settings.HTTPSProxy = cmp.Or(settings.HTTPSProxy, all)
	proxyFor := settings.ProxyFunc()
	return func(req *http.Request) (*url.URL, error) {
		proxy, err := proxyFor(req.URL)
		if err != nil || proxy == nil {
			return nil, err
		}
		switch proxy.Scheme {
		case "http", "https", "socks5", "socks5h":
			return proxy, nil
		case "socks": // as GNOME's settings write it
			socks5 := *proxy
			socks5.Scheme = "socks5"
			return &socks5, nil
		}
		return nil, errProxyScheme
	}
}
