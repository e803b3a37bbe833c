#!/bin/sh
# Runs a Ruby program with the project's own gems, if it has locked them.
if [ -f Gemfile.lock ]; then exec bundle exec "$@"; fi
exec "$@"
