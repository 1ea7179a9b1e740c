// Package ops installs the gateway as a service. The packages under it keep one running.
package ops
