#!/usr/bin/env bash
# {{mark}} --bash. Further flags may be given to this script.
CDPATH= cd -- "$(dirname -- "$0")" || exit 1
exec ralph loop "$@" {{args}}
