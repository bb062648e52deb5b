#!/bin/sh
# How this folder was saved, with the program of the first release (commit e0c8e69). It stands for
# what users keep, so it is never saved again.
#
#     sh save.sh PROGRAM postgres://…/AN_EMPTY_DATABASE DATA_DIR
set -eu
program=$1 db=$2 data=$3
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each store is left by a run that is killed half-way. It is dumped then, and again once resumed.
for kind in sqlite postgres; do
	at="--dir=$work/$kind"
	[ $kind = sqlite ] || at="$at --db=$db"
	"$program" run pruned.yaml lowest.yaml --slots 1 $at
	"$program" run killed.yaml --slots 1 $at &
	until "$program" sql --format csv "SELECT 'half' FROM results WHERE study = 'lowest' AND seed = 2 AND state = 'succeeded'" $at | grep -q half; do :; done
	kill -9 $!
	wait || true
	if [ $kind = sqlite ]; then
		(cd "$work/sqlite" && rm coordinator.sock && zip -qr9 - .) >folder.zip
	else
		pg_dump --inserts --no-owner --no-privileges "$db" | grep -v -e '^\\' -e '^--' -e '^$' -e '^SET ' | gzip -9n >postgres.sql.gz
	fi
	while read -r query; do "$program" sql --format csv "$query" $at; done <stored.sql >$kind-stored.csv
	"$program" run killed.yaml --slots 1 $at
	while read -r query; do "$program" sql --format csv "$query" $at; done <resumed.sql >$kind-resumed.csv
done

for study in quickstart thesis; do
	"$program" run $study.yaml --data-dir "$data" --dir "$work/$study"
	"$program" sql --format csv "$(cat scores.sql)" --dir "$work/$study" >$study.csv
done
