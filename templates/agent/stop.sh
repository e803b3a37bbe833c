#!/bin/sh
# Claude Code runs this when it wants to stop. Exit code 2 hands it what pawl found in the uncommitted work.

# It was sent back once already. A second time could go on for ever.
grep -Eq '"stop_hook_active" *: *true' && exit 0

cd "$(dirname "$0")/../.." || exit 1
[ -n "$(git status --porcelain -- . 2> /dev/null)" ] && git rev-parse -q --verify HEAD > /dev/null || exit 0
command -v pawl > /dev/null || { echo "pawl is not installed, so the regressions were not checked" >&2; exit 1; }

report=$(pawl verify --ci --strict --min-jobs 0 --base HEAD 2>&1) && exit 0
printf '%s\n\n%s\n' "$report" "Answer this as .claude/skills/pawl/SKILL.md says, or tell the user why you cannot." >&2
exit 2
