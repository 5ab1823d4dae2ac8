// Every launch shape of elementwise.c, for an OpenCL device. A work-item takes a slot of WIDTH
// elements at a time: it loads them all, computes, and stores them all.
//
// harness/measure/subject/opencl/opencl.c puts these before it:
//   ulpbench_subject(arguments, scalars, results), on elements' bits, unless BODY_COPY is 1;
//   INPUTS(X) and OUTPUTS(X), with an X(index, array, Bits, Vector) for each array;
//   SCALARS(X), with an X(index) for each scalar;
//   and the specialization, as macros named after the members and functions of abi/elementwise.h.

#define ARRAY_PARAMETERS(i, a, Bits, Vector) global Bits *array##a, ulong offset##a, ulong stride##a,
#define SCALAR_PARAMETER(i) ulong scalar##i,
#define FETCH_SCALAR(i) scalars[i] = SCALARS_IN_MEMORY ? stored_scalars[i] : scalar##i;

#define DECLARE_SLOT(i, a, Bits, Vector)                                                           \
    union {                                                                                        \
        Vector vectors[WIDTH / VECTOR];                                                            \
        Bits elements[WIDTH];                                                                      \
    } slot##a;

// The place in its array of the slot's element number `element`.
#define INDEX (first + element / VECTOR * VECTOR * TEAM + element % VECTOR)
#define ADDRESS(a) (array##a + offset##a + (STRIDED ? INDEX * stride##a : INDEX))

#define LOAD_VECTOR(i, a, Bits, Vector) slot##a.vectors[element / VECTOR] = *(global Vector *)ADDRESS(a);
#define STORE_VECTOR(i, a, Bits, Vector) *(global Vector *)ADDRESS(a) = slot##a.vectors[element / VECTOR];
#define LOAD_ELEMENT(i, a, Bits, Vector) slot##a.elements[element] = INDEX < count ? *ADDRESS(a) : 0;
#define STORE_ELEMENT(i, a, Bits, Vector) *ADDRESS(a) = slot##a.elements[element];

#define TAKE_ARGUMENT(i, a, Bits, Vector) mixed ^= arguments[i] = slot##a.elements[element];
#define GIVE_RESULT(i, a, Bits, Vector) slot##a.elements[element] = BODY_COPY ? mixed : results[i];

// Every bit of an argument seems to depend on the results, so no round can be left out.
#define MIX_RESULT(i, a, Bits, Vector) fed ^= results[i];
#define FEED_BACK(i, a, Bits, Vector) slot##a.elements[element] ^= (Bits)(fed & zero);

#define EACH_ELEMENT(step) _Pragma("unroll") for (uint element = 0; element < WIDTH; element += step)

kernel void ulpbench_elementwise(INPUTS(ARRAY_PARAMETERS) OUTPUTS(ARRAY_PARAMETERS)
                                 SCALARS(SCALAR_PARAMETER) global const ulong *stored_scalars,
                                 ulong count, ulong slots, ulong whole_slots, ulong run,
                                 ulong rounds, ulong zero) {
    ulong scalars[MAX_SCALARS];
    SCALARS(FETCH_SCALAR)
    ulong slot = get_global_id(0) * (LOOPS && CONTIGUOUS ? run : 1);
    ulong end = LOOPS && CONTIGUOUS ? min(slot + run, slots) : slots;
    if (slot >= end)
        return;
    do {
        ulong first = slot / TEAM * TEAM * WIDTH + slot % TEAM * VECTOR;
        bool whole = !HAS_PARTIAL_SLOTS || slot < whole_slots;
        INPUTS(DECLARE_SLOT)
        OUTPUTS(DECLARE_SLOT)
        if (whole) {
            EACH_ELEMENT(VECTOR) { INPUTS(LOAD_VECTOR) }
        } else {
            EACH_ELEMENT(1) { INPUTS(LOAD_ELEMENT) }
        }

        uint rounds_done = 0;
        do {
            EACH_ELEMENT(1) {
                ulong arguments[MAX_ARGUMENTS], results[MAX_OUTPUTS], mixed = 0;
                INPUTS(TAKE_ARGUMENT)
#if !BODY_COPY
                ulpbench_subject(arguments, scalars, results);
#endif
                OUTPUTS(GIVE_RESULT)
#if BODY_REPEATED
                ulong fed = 0;
                OUTPUTS(MIX_RESULT)
                fed ^= HAS_MIXED_SIZES ? rotate(fed, 32UL) : 0;
                INPUTS(FEED_BACK)
#endif
            }
        } while (BODY_REPEATED && ++rounds_done < (uint)rounds);

        if (whole) {
            EACH_ELEMENT(VECTOR) { OUTPUTS(STORE_VECTOR) }
        } else {
            EACH_ELEMENT(1) {
                if (INDEX < count) { OUTPUTS(STORE_ELEMENT) }
            }
        }
        slot += CONTIGUOUS ? 1 : get_global_size(0);
    } while (LOOPS && slot < end);
}
