#!/bin/sh
# Prints the price per item for each line of "name price count".
while read -r name price count; do
  echo "$name $((${price:-0} / ${count:-1}))"
done
