#!/usr/bin/env bash
# The step of action.yml that installs the binary input, in place of a build.
set -euo pipefail

fail() {
	echo "::error title=shirabe::$1"
	exit 2
}

given=$RUNNER_TEMP/shirabe-given
if [[ $INPUT_BINARY == https://* ]]; then
	[ -n "$INPUT_BINARY_SHA256" ] ||
		fail "A URL in binary needs binary-sha256, since the file there can be replaced. Copy it from the release's SHA256SUMS."
	curl --fail --silent --show-error --location --globoff --proto '=https' --retry 3 --output "$given" --url "$INPUT_BINARY" ||
		fail "The URL in binary could not be downloaded. For a private release, download it in an earlier step and give its path."
elif [ -f "$INPUT_BINARY" ]; then
	# The workspace holds the pull request, whose author must not choose what gets the key.
	workspace=$(realpath -- "$GITHUB_WORKSPACE")
	for path in "$(realpath -- "$INPUT_BINARY")" "$(realpath --no-symlinks -- "$INPUT_BINARY")"; do
		[[ -n $INPUT_BINARY_SHA256 || $path != "$workspace"/* ]] ||
			fail "A binary in the workspace needs binary-sha256, since a pull request can replace it."
	done
	cp -- "$INPUT_BINARY" "$given"
else
	fail "binary is neither a file nor an https URL."
fi

sum=$(sha256sum <"$given")
[[ -z $INPUT_BINARY_SHA256 || ${sum%% *} == "${INPUT_BINARY_SHA256,,}" ]] ||
	fail "The file that binary names does not have that SHA-256. Its own is ${sum%% *}."

if gzip --test <"$given" 2>/dev/null; then
	tar --extract --gzip --to-stdout --wildcards --file "$given" '*/shirabe' >"$BINARY" ||
		fail "The archive that binary names has no shirabe in it. Give the release's archive for Linux."
else
	mv -- "$given" "$BINARY"
fi
chmod +x "$BINARY"
