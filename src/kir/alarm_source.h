/* How code on an NVIDIA GPU looks at an alarm, for generated kernels and for the one that steers graphs.
 *
 * The word is in the host's memory, and the link answers about one look a microsecond for all threads together. So a
 * table on the device says in which 4 ms each alarm was last found silent. It is declared in PTX, since OpenCL C 1.2
 * has no such variables. */
#ifndef SLF_KIR_ALARM_SOURCE_H
#define SLF_KIR_ALARM_SOURCE_H

#define RINGS_WITH_PTX                                                                                    \
    "#define rings(alarm) rings_at((u64)(alarm))\n"                                                       \
    "__device__ inline bool rings_at(u64 alarm) {\n"                                                      \
    "    u32 word = 0;\n"                                                                                 \
    "    asm volatile(\"{ .global .u32 silent[251]; .reg .u64 at; .reg .u32 now, last; .reg .pred p;\"\n" \
    "        \" mov.u64 at, %%globaltimer; shr.u64 at, at, 22; cvt.u32.u64 now, at;\"\n"                  \
    "        \" mov.u64 at, silent; mad.wide.u32 at, %2, 4, at; ld.volatile.global.u32 last, [at];\"\n"   \
    "        \" setp.ne.u32 p, last, now; @p ld.volatile.global.u32 %0, [%1];\"\n"                        \
    "        \" setp.eq.and.u32 p, %0, 0, p; @p st.volatile.global.u32 [at], now; }\"\n"                  \
    "        : \"+r\"(word) : \"l\"(alarm), \"r\"((u32)alarm % 251));\n"                                  \
    "    return word;\n"                                                                                  \
    "}\n"

#endif
