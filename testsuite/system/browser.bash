# Drives a headless Chromium through chromedriver's WebDriver protocol, on loopback.

has_browser() {
	command -v chromium && command -v chromedriver && command -v curl
} >/dev/null

# webdriver METHOD PATH [JSON]: prints the answer's value, and fails if that is an error.
webdriver() {
	local answer

	answer=$(curl --silent --show-error --noproxy '*' --max-time 120 --fail-with-body \
		--request "$1" --json "${3:-"{}"}" "$WEBDRIVER$2") || {
		echo "$answer" >&2
		return 1
	}
	jq --raw-output --compact-output .value <<<"$answer"
}

browser_capabilities() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --disable-dev-shm-usage
		'--host-resolver-rules=MAP * ~NOTFOUND' '--window-size=1280,1000'
		"--user-data-dir=$1/profile")

	((EUID != 0)) || flags+=(--no-sandbox)
	printf '%s\n' "${flags[@]}" | jq -nR --arg binary "$(command -v chromium)" '
		{capabilities: {alwaysMatch: {
			"goog:chromeOptions": {binary: $binary, args: [inputs]},
			"goog:loggingPrefs": {browser: "ALL", performance: "ALL"}}}}'
}

# start_browser FOLDER: for setup_file. The driver picks a free port and prints it.
start_browser() {
	local port='' session tries

	: >"$1/driver.log"
	timeout 3600 chromedriver --port=0 >"$1/driver.log" 2>&1 3>&- &
	export DRIVER_PID=$!
	for ((tries = 0; tries < 600 && ! port; tries++)); do
		sleep 0.1
		port=$(sed -n 's/.*started successfully on port \([0-9]*\).*/\1/p' "$1/driver.log")
	done
	[[ $port ]] || return
	export WEBDRIVER=http://127.0.0.1:$port
	session=$(webdriver POST /session "$(browser_capabilities "$1")") || return
	WEBDRIVER+=/session/$(jq -r .sessionId <<<"$session")
}

stop_browser() {
	[[ ${WEBDRIVER:-} != */session/* ]] || webdriver DELETE '' >/dev/null || true
	[[ -z ${DRIVER_PID:-} ]] || kill "$DRIVER_PID"
}

# in_page EXPRESSION [ARGUMENT...]: its value, once the page has been drawn again.
in_page() {
	webdriver POST /execute/sync "$(jq -n --arg value "$1" '{args: $ARGS.positional, script:
		"return new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))
			.then(() => \($value))"}' --args "${@:2}")"
}

# visit FILE [FRAGMENT]: afresh, even if it is open already.
visit() {
	webdriver POST /url '{"url": "about:blank"}' >/dev/null
	webdriver POST /url "$(jq -n --arg path "$(realpath "$1")" --arg fragment "${2:-}" \
		'{url: "file://\($path | split("/") | map(@uri) | join("/"))#\($fragment)"}')" >/dev/null
}

# texts SELECTOR: a line for each element.
texts() {
	in_page '[...document.querySelectorAll(arguments[0])].map(e => e.textContent).join("\n")' "$1"
}

# element SELECTOR [TEXT]: a reference to the first that matches.
element() {
	in_page '[...document.querySelectorAll(arguments[0])]
		.find(e => !arguments[1] || e.textContent === arguments[1])' "$1" "${2:-}"
}

# click SELECTOR [TEXT]
click() {
	webdriver POST "/element/$(element "$@" | jq -r '.[]')/click" >/dev/null
}

# press SELECTOR KEYS
press() {
	webdriver POST "/element/$(element "$1" | jq -r '.[]')/value" \
		"$(jq -n --arg text "$2" '{$text}')" >/dev/null
}

# mouse SELECTOR STEP...: a step is "down", "up" or "X,Y" in pixels from the element's centre.
mouse() {
	webdriver POST /actions "$(jq -n --argjson origin "$(element "$1")" '
		{actions: [{type: "pointer", id: "mouse", actions: $ARGS.positional | map(
			if . == "down" then {type: "pointerDown", button: 0}
			elif . == "up" then {type: "pointerUp", button: 0}
			else split(",") | map(tonumber) | {type: "pointerMove", $origin, x: .[0], y: .[1]}
			end)}]}' --args -- "${@:2}")" >/dev/null
}

# Both print what has happened since they were last called.
console_messages() {
	webdriver POST /se/log '{"type": "browser"}' | jq -r '.[].message'
}

requests() {
	webdriver POST /se/log '{"type": "performance"}' | jq -r '.[].message | fromjson | .message |
		select(.method == "Network.requestWillBeSent") | .params |
		select(.documentURL | startswith("file:")) | .request.url'
}
