/* Run bench.lua. */
#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"
#include "runtime.h"

EMBED(script, "bench.lua");

int main(void)
{
	lua_State *lua = luaL_newstate();

	CHECK(lua);
	luaL_openlibs(lua);
	if (luaL_dostring(lua, (const char *)script)) {
		puts(lua_tostring(lua, -1));
		return 1;
	}
	return 0;
}
