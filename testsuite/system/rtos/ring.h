/* Circular lists, for nodes of any type that has the members NEXT and PREVIOUS. Zeros are empty. */
#define ring_remove(node)                                          \
	do {                                                       \
		if ((node)->NEXT) {                                \
			(node)->NEXT->PREVIOUS = (node)->PREVIOUS; \
			(node)->PREVIOUS->NEXT = (node)->NEXT;     \
		}                                                  \
		(node)->NEXT = NULL;                               \
	} while (0)

#define ring_add(head, node)                                      \
	do {                                                      \
		if (!(head)->NEXT)                                \
			(head)->NEXT = (head)->PREVIOUS = (head); \
		(node)->NEXT = (head)->NEXT;                      \
		(node)->PREVIOUS = (head);                        \
		(head)->NEXT->PREVIOUS = (node);                  \
		(head)->NEXT = (node);                            \
	} while (0)

static inline void copy_name(char *to, const char *name)
{
	while ((*to++ = *name++))
		continue;
}
