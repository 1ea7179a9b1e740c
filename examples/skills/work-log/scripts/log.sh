#!/bin/sh
set -eu
printf '%s %s\n' "$(date +%F)" "${1:?say what was done}" >> "$HOME/.work-log/log.txt"
