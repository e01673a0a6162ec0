/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Freed objects that are kept for reuse, because allocating and zeroing them again would be a
 * tenth of a round trip. Every kernel runs this code, and KASAN reports any use of a spare object
 * beyond its list's link.
 */
#ifndef IBMF_SPARE_H
#define IBMF_SPARE_H

#include <linux/slab.h>

#define IBMF_MAX_SPARES 64

/* The first member of an object that can be kept. */
struct ibmf_spare {
	struct ibmf_spare *next;
};

/* Objects of one slab cache. Whoever owns the list provides the locking. */
struct ibmf_spares {
	struct ibmf_spare *first;
	unsigned int count;
};

/*
 * Has KASAN allow the use of the first @size bytes of a slab object, and poison the rest, whose
 * contents are lost. KASAN's own calls for this are not exported. krealloc() makes them, and leaves
 * the object where it is as long as @size is no more than was allocated.
 */
static inline void ibmf_set_usable_size(void *object, size_t size)
{
	if (IS_ENABLED(CONFIG_KASAN))
		WARN_ON_ONCE(krealloc(object, size, GFP_NOWAIT) != object);
}

/* Returns an object of @size bytes with any contents, or NULL if the list is empty. */
static inline void *ibmf_spares_take(struct ibmf_spares *spares, size_t size)
{
	struct ibmf_spare *spare = spares->first;

	if (!spare)
		return NULL;
	spares->first = spare->next;
	spares->count--;
	ibmf_set_usable_size(spare, size);
	return spare;
}

/* Keeps the object, or frees it to @cache if the list is full. */
static inline void ibmf_spares_give(struct ibmf_spares *spares, struct ibmf_spare *spare,
				    struct kmem_cache *cache)
{
	if (spares->count == IBMF_MAX_SPARES) {
		kmem_cache_free(cache, spare);
		return;
	}
	spare->next = spares->first;
	spares->first = spare;
	spares->count++;
	ibmf_set_usable_size(spare, sizeof(*spare));
}

static inline void ibmf_spares_free(struct ibmf_spares *spares, struct kmem_cache *cache)
{
	while (spares->first)
		kmem_cache_free(cache, ibmf_spares_take(spares, sizeof(struct ibmf_spare)));
}

#endif
