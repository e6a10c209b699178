/* Cuts the printed kernel of a long program into functions, since compilers take more than linear time over one. */
#ifndef SLF_EMIT_PIECES_H
#define SLF_EMIT_PIECES_H

#include "emit/printer.h"

/* How a dialect's pieces are sized, in nodes, and spelled. */
struct PieceRules {
    uint32_t longest_whole; /* a kernel up to this length is not cut */
    uint32_t fewest, most;
    uint32_t alone; /* a statement this long is a piece by itself, which others that are just like it then share */
    const char *qualifiers, *restrict_keyword, *copy_function;
};

/* Rewrites the kernel at the end of p->out, from the places that p->statements holds. */
void cut_into_pieces(Printer *p);

#endif
