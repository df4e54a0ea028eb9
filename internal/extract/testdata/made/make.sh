#!/bin/sh
# Has LibreOffice save the three flat files here as Office files. The tests that
# have LibreOffice make the old and open formats from those.
set -eu
cd "$(dirname "$0")"
profile=$(mktemp -d)
trap 'rm -rf "$profile"' EXIT
save() { soffice "-env:UserInstallation=file://$profile" --headless --convert-to "$2" "$1"; }
save text.fodt docx
save sheet.fods xlsx
save slides.fodp pptx
