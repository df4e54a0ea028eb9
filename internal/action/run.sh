#!/usr/bin/env bash
# The last step of action.yml. It turns the inputs into flags, which shirabe checks.
set -euo pipefail

if [ "$INPUT_COMMAND" = review ]; then
	args=(review "--base=origin/$GITHUB_BASE_REF" "--post=$GITHUB_REPOSITORY#$PULL_NUMBER")
else
	args=(triage "$GITHUB_REPOSITORY${INPUT_ISSUE:+#$INPUT_ISSUE}")
fi

# flag NAME TEXT gives the flag once for each line of TEXT that is not blank.
flag() {
	local line
	while read -r line; do
		[ -z "$line" ] || args+=("--$1=$line")
	done <<<"$2"
}
flag max-cost "$INPUT_MAX_COST"
flag model "$INPUT_MODEL"
flag effort "$INPUT_EFFORT"
flag lang "$INPUT_LANG"
flag fail-on "$INPUT_FAIL_ON"
flag criteria "$INPUT_CRITERIA"
flag one-pass "$INPUT_ONE_PASS"
flag full "$INPUT_FULL"
flag encoding "$INPUT_ENCODING"
flag exclude "$INPUT_EXCLUDE"
flag since "$INPUT_SINCE"
flag limit "$INPUT_LIMIT"
flag apply "$INPUT_APPLY"
flag apply-only "$INPUT_APPLY_ONLY"
flag unlabelled "$INPUT_UNLABELLED"
flag rubric "$INPUT_RUBRIC"
# Instructions are prose, so their lines stay together.
[[ $INPUT_INSTRUCTIONS != *[![:space:]]* ]] || args+=("--instructions=$INPUT_INSTRUCTIONS")

# A runner may outlive the job, so no run and no index of the code is left on it.
status=0 report=$RUNNER_TEMP/shirabe-report.txt
XDG_CACHE_HOME=$RUNNER_TEMP/shirabe-cache "$BINARY" "${args[@]}" --no-store | tee "$report" || status=$?

# Indented, it is a block of code that nothing in it can close.
{
	printf '### shirabe %s\n\n' "$INPUT_COMMAND"
	sed 's/^/    /' "$report"
} >>"$GITHUB_STEP_SUMMARY"
exit "$status"
