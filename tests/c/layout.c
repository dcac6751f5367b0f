/* Compiled for a 32-bit target, where the context must have the layout of the vendor's library. */
#include "ar20c.h"

#define AT(field, offset) _Static_assert(offsetof(struct CgDrv, field) == offset, #field)

AT(error, 4);
AT(log, 8);
AT(stream_size, 12);
AT(stream, 16);
AT(binary, 24);
AT(binary_size, 28);
_Static_assert(sizeof(struct CgDrv) == 80, "size");
