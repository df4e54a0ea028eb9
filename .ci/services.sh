# Sourced by .ci/run, which sets $scratch. Needs Debian, and root to install.

tools=${SHIRABE_CI_TOOLS:-$HOME/.cache/shirabe-ci}

apt_install() {
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

install_tools() {
	if [ ! -x "$tools/bin/golangci-lint" ] || [ ! -x "$tools/bin/actionlint" ]; then
		micromamba create -y -q -p "$tools" -c conda-forge 'golangci-lint=2.12' 'actionlint=1.7' 'shellcheck=0.11'
	fi
	PATH=$tools/bin:$PATH
	compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql
	command -v chromium >/dev/null || apt_install chromium
	command -v cmark-gfm >/dev/null || apt_install cmark-gfm
	[ -x /usr/lib/libreoffice/program/smath ] || apt_install --no-install-recommends libreoffice-{writer,calc,impress,math}
	tesseract --list-langs 2>/dev/null | grep -q jpn_vert || apt_install tesseract-ocr tesseract-ocr-{eng,jpn,jpn-vert}
	command -v npm >/dev/null || apt_install nodejs npm
	# The reference MCP servers and the official client, for the tests in mcp.
	npm ci --ignore-scripts --no-audit --no-fund --prefix mcp/testdata
}

# PostgreSQL refuses to run as root.
as_postgres() {
	if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

start_postgres() {
	local port
	postgres_bin=$(dirname "$(compgen -G '/usr/lib/postgresql/*/bin/initdb' | sort -V | tail -n 1)")
	postgres_data=$(as_postgres mktemp -d)
	as_postgres "$postgres_bin/initdb" -D "$postgres_data" -U shirabe -A trust -E UTF8 --no-locale --no-sync >/dev/null
	for port in $(seq 54320 54340); do
		if as_postgres "$postgres_bin/pg_ctl" -D "$postgres_data" -l "$postgres_data/log" -w start \
			-o "-h 127.0.0.1 -p $port -k $postgres_data -c max_connections=300" >/dev/null; then
			postgres_url="postgres://shirabe@127.0.0.1:$port/postgres?sslmode=disable"
			return
		fi
	done
	cat "$postgres_data/log"
	return 1
}

stop_postgres() {
	[ -n "${postgres_data:-}" ] || return 0
	as_postgres "$postgres_bin/pg_ctl" -D "$postgres_data" -m immediate stop >/dev/null || true
	rm -rf "$postgres_data"
}
