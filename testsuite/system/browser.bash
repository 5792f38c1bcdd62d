# Drives a headless browser on loopback: Chromium through chromedriver, or Firefox through
# Marionette, its own form of WebDriver, since Debian has no geckodriver. Set BROWSER first.
# Nothing here starts jq, which would take longer than most commands do.

has_browser() {
	if [[ $BROWSER == firefox ]]; then
		command -v firefox-esr
	else
		command -v chromium && command -v chromedriver && command -v curl
	fi
} >/dev/null

declare -gA WEBDRIVER_PATHS=([Navigate]=/url [ExecuteScript]=/execute/sync [PerformActions]=/actions
	[Back]=/back [SwitchToFrame]=/frame)

chromedriver_request() {
	curl --silent --show-error --noproxy '*' --max-time 120 --request "$1" --json "$3" "$WEBDRIVER$2"
}

# A message is its length in bytes, a colon, and JSON.
marionette_receive() {
	local LC_ALL=C length message

	read -r -t 120 -u "$MARIONETTE" -d : length &&
		read -r -t 120 -u "$MARIONETTE" -N "$length" message && echo "$message"
}

# The lock keeps apart the two sides of a diff, which share the connection.
marionette_request() {
	local LC_ALL=C message="[0, 1, \"$1\", $2]"

	flock 9 && printf '%d:%s' "${#message}" "$message" >&"$MARIONETTE" && marionette_receive
} 9<"$BATS_FILE_TMPDIR"

# webdriver COMMAND JSON: prints the answer, and fails if that is an error.
webdriver() {
	local answer

	if [[ $BROWSER == firefox ]]; then
		answer=$(marionette_request "WebDriver:$1" "$2")
	else
		answer=$(chromedriver_request POST "${WEBDRIVER_PATHS[$1]}" "$2")
	fi || return
	[[ $answer != *'"error":'* ]] || ! echo "${answer:0:1000}" >&2 || return
	echo "$answer"
}

json_string() {
	local text=${1//\\/\\\\}

	text=${text//\"/\\\"}
	printf '"%s"' "${text//[$'\n\t']/ }"
}

# await_port FILE SED-SCRIPT
await_port() {
	local port='' tries

	for ((tries = 0; tries < 1200 && ! port; tries++)); do
		sleep 0.1
		[[ ! -e $1 ]] || port=$(sed -n "$2" "$1")
	done
	[[ $port ]] && echo "$port"
}

start_chromium() {
	local port session flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --disable-dev-shm-usage
		'--host-resolver-rules=MAP * ~NOTFOUND' '--window-size=1280,1000' "--user-data-dir=$1/profile")

	((EUID != 0)) || flags+=(--no-sandbox)
	timeout 3600 chromedriver --port=0 >"$1/driver.log" 2>&1 3>&- &
	export BROWSER_PID=$!
	port=$(await_port "$1/driver.log" 's/.*started successfully on port \([0-9]*\).*/\1/p') || return
	export WEBDRIVER=http://127.0.0.1:$port
	session=$(chromedriver_request POST /session "$(printf '%s\n' "${flags[@]}" |
		jq -nR --arg binary "$(command -v chromium)" '{capabilities: {alwaysMatch: {
			"goog:chromeOptions": {binary: $binary, args: [inputs]},
			"goog:loggingPrefs": {browser: "ALL", performance: "ALL"}}}}')") || return
	[[ $session =~ \"sessionId\":\"([^\"]*)\" ]] || ! echo "$session" >&2 || return
	WEBDRIVER+=/session/${BASH_REMATCH[1]}
}

# The tests inherit the connection, which is the session.
start_firefox() {
	local port

	mkdir "$1/profile"
	printf 'user_pref(%s);\n' '"marionette.port", 0' '"network.dns.disabled", true' \
		'"network.proxy.type", 0' '"network.connectivity-service.enabled", false' \
		'"network.captive-portal-service.enabled", false' >"$1/profile/user.js"
	HOME=$1 MOZ_HEADLESS_WIDTH=1280 MOZ_HEADLESS_HEIGHT=1000 timeout 3600 firefox-esr --headless \
		--marionette --no-remote --width 1280 --height 1000 --profile "$1/profile" >"$1/firefox.log" 2>&1 3>&- &
	export BROWSER_PID=$!
	port=$(await_port "$1/profile/MarionetteActivePort" p) || return
	exec {MARIONETTE}<>"/dev/tcp/127.0.0.1/$port"
	export MARIONETTE
	marionette_receive >/dev/null && webdriver NewSession '{}' >/dev/null
}

# start_browser FOLDER: for setup_file. The browser picks a free port.
start_browser() {
	"start_$BROWSER" "$1"
}

stop_browser() {
	[[ ${WEBDRIVER:-} != */session/* ]] || chromedriver_request DELETE '' '{}' >/dev/null || true
	[[ -z ${BROWSER_PID:-} ]] || { kill "$BROWSER_PID" && wait "$BROWSER_PID"; } || true
}

# in_page EXPRESSION [ARGUMENT...]: its value as text, once the page has been drawn again.
# `all(SELECTOR)` is an array of elements.
in_page() {
	local arguments='' argument answer

	for argument in "${@:2}"; do
		arguments+=${arguments:+,}$(json_string "$argument")
	done
	answer=$(webdriver ExecuteScript "{\"args\": [$arguments], \"script\": $(json_string "
		const all = selector => [...document.querySelectorAll(selector)];
		const drawn = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
		return drawn().then(async () => '=' + encodeURIComponent(await ($1)))")}") || return
	[[ $answer =~ \"=([^\"]*)\" ]] && printf '%b\n' "${BASH_REMATCH[1]//%/\\x}"
}

go_to() {
	webdriver Navigate "{\"url\": $(json_string "$1")}" >/dev/null
}

# visit FILE [FRAGMENT]: afresh, even if it is open already.
visit() {
	go_to about:blank
	go_to "file://$(realpath "$1")#${2:-}"
}

# visit_narrow FILE FRAGMENT: in a frame of 390 pixels, since no window can be as narrow as a phone.
visit_narrow() {
	echo "<body style='margin: 0'><iframe src='$(realpath "$1")#$2' width=390 height=800 frameborder=0></iframe>" >phone.html
	visit phone.html
	webdriver SwitchToFrame '{"id": 0}' >/dev/null
}

go_back() {
	webdriver Back '{}' >/dev/null
}

# The part of the address after #. The page puts off changing it for a moment while keys repeat.
fragment() {
	in_page 'new Promise(done => setTimeout(done, 150)).then(() => location.hash.slice(1))'
}

# texts SELECTOR: a line for each element.
texts() {
	in_page 'all(arguments[0]).map(e => e.textContent).join("\n")' "$1"
}

# rows_of ID [PART]: a line for each row of a table's body, with | between cells and no commas.
rows_of() {
	in_page 'all(arguments[0]).map(row => [...row.cells].map(cell => cell.textContent).join("|"))
		.join("\n").replace(/,(?=\d{3})/g, "")' "#$1-table ${2:-tbody} tr"
}

# point KIND SELECTOR TEXT STEP...: moves a pointer, "mouse" or "touch", over the first element that
# matches and has the text, if any. A step is "down", "up" or "X,Y" in thousandths of the element.
point() {
	local box step actions='' left top width height

	box=$(in_page '[all(arguments[0]).find(e => !arguments[1] || e.textContent === arguments[1])].map(e => {
		e.scrollIntoView({block: "center", inline: "center"});
		const box = e.getBoundingClientRect();
		return [box.left, box.top, box.width, box.height].map(Math.round).join(" ");
	})' "$2" "$3") || return
	read -r left top width height <<<"$box"
	for step in "${@:4}"; do
		case $step in
		down | up) actions+=",{\"type\": \"pointer${step^}\", \"button\": 0}" ;;
		*) actions+=",{\"type\": \"pointerMove\", \"duration\": 0, \"x\": $((left + width * ${step%,*} / 1000)),
			\"y\": $((top + height * ${step#*,} / 1000))}" ;;
		esac
	done
	webdriver PerformActions "{\"actions\": [{\"type\": \"pointer\", \"id\": \"$1\",
		\"parameters\": {\"pointerType\": \"$1\"}, \"actions\": [${actions#,}]}]}" >/dev/null
}

# click SELECTOR [TEXT]
click() {
	point mouse "$1" "${2:-}" 500,500 down up
}

declare -gA KEY_CODES=([Enter]=E007 [Left]=E012 [Up]=E013 [Right]=E014 [Down]=E015 [Tab]=E004
	[Shift]=E008 [Backspace]=E003)

# keys KEY...: each is a name of KEY_CODES, Shift+NAME, or text to type.
keys() {
	local key actions='' pressed i shift="\"value\": \"\\u${KEY_CODES[Shift]}\""

	for key; do
		pressed=()
		[[ ! ${KEY_CODES[${key#Shift+}]:-} ]] || pressed=("\\u${KEY_CODES[${key#Shift+}]}")
		((${#pressed[@]})) || for ((i = 0; i < ${#key}; i++)); do pressed+=("${key:i:1}"); done
		[[ $key != Shift+* ]] || actions+=",{\"type\": \"keyDown\", $shift}"
		for i in "${pressed[@]}"; do
			actions+=",{\"type\": \"keyDown\", \"value\": \"$i\"},{\"type\": \"keyUp\", \"value\": \"$i\"}"
		done
		[[ $key != Shift+* ]] || actions+=",{\"type\": \"keyUp\", $shift}"
	done
	webdriver PerformActions "{\"actions\": [{\"type\": \"key\", \"id\": \"keys\",
		\"actions\": [${actions#,}]}]}" >/dev/null
}

# press SELECTOR KEY...: with the focus on that element.
press() {
	in_page 'all(arguments[0])[0].focus()' "$1" >/dev/null && keys "${@:2}"
}

# Only Chromium keeps these logs. Both print what has happened since they were last called.
console_messages() {
	chromedriver_request POST /se/log '{"type": "browser"}' | jq -r '.value[].message'
}

requests() {
	chromedriver_request POST /se/log '{"type": "performance"}' | jq -r '.value[].message | fromjson |
		.message | select(.method == "Network.requestWillBeSent") | .params |
		select(.documentURL | startswith("file:")) | .request.url'
}
