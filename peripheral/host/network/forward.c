#include "peripheral/host/network/forward.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "support/host/listener.h"

static bool parse_end(const char *text, uint32_t otherwise, struct in_addr *address, uint16_t *port)
{
	struct listen_address parsed;
	struct error ignored;

	if (!listen_address_parse(text, &parsed, &ignored))
		return false;
	*port = parsed.port;
	address->s_addr = htonl(strcmp(parsed.host, "*") == 0 ? INADDR_ANY : otherwise);
	return !parsed.host[0] || strcmp(parsed.host, "*") == 0 ||
	       strcmp(parsed.host, "localhost") == 0 ||
	       inet_pton(AF_INET, parsed.host, address) == 1;
}

static bool parse_rule(char *text, struct forward *rule)
{
	char *middle;

	rule->udp = strncmp(text, "udp:", 4) == 0;
	if (rule->udp || strncmp(text, "tcp:", 4) == 0)
		text += 4;
	else if (text[0] == ':')
		text++;
	middle = strchr(text, '-') ? strchr(text, '-') : strrchr(text, ':');
	if (!middle)
		return false;
	*middle = '\0';
	return parse_end(text, INADDR_LOOPBACK, &rule->host, &rule->host_port) &&
	       parse_end(middle + 1, USER_GUEST, &rule->guest, &rule->guest_port) &&
	       rule->guest_port;
}

bool forwards_parse(const char *text, struct forwards *forwards, struct error *err)
{
	forwards->count = 0;
	while (*(text += strspn(text, ", "))) {
		int length = (int)strcspn(text, ", ");
		char rule[80];

		if (forwards->count == MAX_FORWARDS)
			return fail(err, "at most %d ports can be forwarded", MAX_FORWARDS);
		if (snprintf(rule, sizeof(rule), "%.*s", length, text) >= (int)sizeof(rule) ||
		    !parse_rule(rule, &forwards->rules[forwards->count++]))
			return fail(err,
				    "cannot forward \"%.*s\"; the form is "
				    "[udp:][ADDRESS:]HOST-PORT:GUEST-PORT, such as 8080:80",
				    length, text);
		text += length;
	}
	return true;
}
