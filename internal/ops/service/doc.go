// Package service installs the gateway as a service. The packages under it keep one running.
package service
