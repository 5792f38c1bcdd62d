#define KEPT __attribute__((noipa))

enum colour { RED, GREEN = 5, BLUE };

struct point {
	volatile int x, y;
};

typedef struct shape {
	struct shape *next;
	struct point corners[4];
	enum colour colour;
} shape_t;

extern shape_t square;
extern struct point origin;

int left(int times);
int right(int times);

static inline __attribute__((always_inline)) void nudge(struct point *point)
{
	point->y = origin.x; /* NUDGE */
}
