#!/bin/sh
# Prints the page's JavaScript modules as one, each after those that it imports. Modules inside a page cannot import
# each other, so the imports, which are one line each, are dropped.
set -eu
cd "$(dirname "$0")/page"

dependencies=$(awk -F '"' '/^import / { sub(/^\.\//, "", $2); print $2, FILENAME }' ./*.js | sed 's| \./| |')
# tsort fails if the imports form a circle.
order=$(echo "$dependencies" | tsort)
for script in $order; do
	grep -v '^import ' "$script"
done
