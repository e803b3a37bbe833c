#!/bin/sh
# Runs Maven by the project's wrapper, if it has one. Maven itself ends too soon for a slower compiler to pay off.
export MAVEN_OPTS="-XX:TieredStopAtLevel=1 ${MAVEN_OPTS-}"
if [ -f mvnw ]; then exec sh mvnw "$@"; fi
exec mvn "$@"
