#!/bin/sh
# Runs Gradle by the project's wrapper, if it has one.
if [ -f gradlew ]; then exec sh gradlew "$@"; fi
exec gradle "$@"
