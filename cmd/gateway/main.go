// Command gateway asks people for consent on behalf of agents and scripts.
package main

import (
	"os"

	"github.com/gateway/gateway/internal/cli"
)

func main() { os.Exit(cli.Main(platforms())) }
