// Every launch shape. A thread takes a slot of `width` elements at a time: it loads them all,
// computes, and stores them all. A slot that crosses the end of the array is masked.
//
// The Makefile leaves this file unoptimised, so that its loops are first seen with their counts
// known and unroll into registers.
#include "kernels/abi/elementwise.h"
#include "kernels/device/elementwise_memory.h"

extern const Elementwise specialization;

// A slot of one array, in words.
typedef struct Words {
    Word at[ELEMENTWISE_MAX_WIDTH];
} Words;

// Where a slot is.
typedef struct SlotPlace {
    uint64_t first; // the index of its first element
    int64_t left;   // elements from there to the end of the array; may be negative
} SlotPlace;

INLINE uint32_t bytes_of(uint32_t array) {
    return specialization.bytes[array];
}

// No word is shared by two vectors.
INLINE uint32_t elements_a_word(uint32_t array) {
    if (bytes_of(array) == 1)
        return elementwise_vector(&specialization) == 2 ? 2 : 4;
    return bytes_of(array) == 2 ? 2 : 1;
}

// The word that holds an element.
INLINE uint32_t word_of(uint32_t array, uint32_t element) {
    return element / elements_a_word(array);
}

// The bit of that word where it starts.
INLINE uint32_t place_in_word(uint32_t array, uint32_t element) {
    return element % elements_a_word(array) * 8 * bytes_of(array);
}

INLINE uint32_t word_count(uint32_t array) {
    return word_of(array, specialization.width - 1) + 1;
}

INLINE uint64_t get_element(const Words *words, uint32_t array, uint32_t element) {
    const Word *word = &words->at[word_of(array, element)];
    uint32_t low = word->narrow >> place_in_word(array, element);
    if (bytes_of(array) <= 2)
        return bytes_of(array) == 1 ? (uint8_t)low : (uint16_t)low;
    return bytes_of(array) == 4 ? word->narrow : word->wide;
}

// Elements must be set in rising order.
INLINE void set_element(Words *words, uint32_t array, uint32_t element, uint64_t bits) {
    Word *word = &words->at[word_of(array, element)];
    if (bytes_of(array) == 8)
        word->wide = bits;
    else if (place_in_word(array, element) > 0)
        word->narrow |= (uint32_t)bits << place_in_word(array, element);
    else
        word->narrow = (uint32_t)bits;
}

// How far an element of a slot is from its first.
INLINE uint32_t distance_of(uint32_t element) {
    uint32_t vector = elementwise_vector(&specialization);
    __builtin_assume(vector > 0);
    return element / vector * vector * elementwise_team(&specialization) + element % vector;
}

INLINE bool is_inside(SlotPlace place, uint32_t element) {
    return place.left > distance_of(element);
}

INLINE uint64_t address_of(const Operands *operands, uint32_t array, SlotPlace place,
                           uint32_t element) {
    uint64_t first = specialization.strided ? place.first * operands->strides[array] : place.first;
    return operands->arrays.at[array] + first * bytes_of(array) +
           (uint64_t)distance_of(element) * bytes_of(array);
}

// Whether the end of the array can fall inside a vector.
INLINE bool splits_vectors(void) {
    return specialization.tail == TAIL_MASK && specialization.width > 1;
}

// Whether a slot can be partly inside the array.
INLINE bool has_partial_slots(void) {
    return splits_vectors() || elementwise_team(&specialization) > 1;
}

// With `masked`, vectors that are not wholly inside the array are 0.
INLINE void load_vectors(const Operands *operands, SlotPlace place, bool masked, Words *in) {
    uint32_t vector = elementwise_vector(&specialization);
    UNROLLED for (uint32_t array = 0; array < specialization.arity; array++) {
        UNROLLED for (uint32_t element = 0; element < specialization.width; element += vector) {
            uint64_t address = address_of(operands, array, place, element);
            Word *words = &in[array].at[word_of(array, element)];
            bool inside = !masked || is_inside(place, element + vector - 1);
            if (specialization.load == LOAD_PREDICATED)
                load_vector_if(inside, address, bytes_of(array), vector, words);
            else if (inside)
                load_vector(address, bytes_of(array), vector, words);
        }
    }
}

// Threads with this much work need many registers, so too few of them fit to keep the memory busy
// while they compute. Each asks the cache for the slot of a later thread.
INLINE void prefetch_vectors(const Operands *operands, SlotPlace place) {
    SlotPlace ahead = {place.first + operands->lead, place.left - (int64_t)operands->lead};
    bool inside = is_inside(ahead, specialization.width - 1);
    uint32_t vector = elementwise_vector(&specialization);
    UNROLLED for (uint32_t array = 0; array < specialization.arity; array++) {
        UNROLLED for (uint32_t element = 0; element < specialization.width; element += vector) {
            prefetch_if(inside, address_of(operands, array, ahead, element));
        }
    }
}

// Elements past the end are 0.
INLINE void load_elements(const Operands *operands, SlotPlace place, Words *in) {
    UNROLLED for (uint32_t array = 0; array < specialization.arity; array++) {
        UNROLLED for (uint32_t element = 0; element < specialization.width; element++) {
            uint64_t address = address_of(operands, array, place, element), bits = 0;
            if (specialization.load == LOAD_PREDICATED)
                bits = load_element_if(is_inside(place, element), address, bytes_of(array), 0);
            else if (is_inside(place, element))
                bits = load_element(address, bytes_of(array));
            set_element(&in[array], array, element, bits);
        }
    }
}

INLINE void store_vectors(const Operands *operands, SlotPlace place, bool masked,
                          const Words *out) {
    uint32_t vector = elementwise_vector(&specialization);
    UNROLLED for (uint32_t k = 0; k < specialization.outputs; k++) {
        uint32_t array = ARRAY_OUTPUTS + k;
        UNROLLED for (uint32_t element = 0; element < specialization.width; element += vector) {
            if (!masked || is_inside(place, element + vector - 1))
                store_vector(address_of(operands, array, place, element), bytes_of(array), vector,
                             &out[k].at[word_of(array, element)]);
        }
    }
}

INLINE void store_elements(const Operands *operands, SlotPlace place, const Words *out) {
    UNROLLED for (uint32_t k = 0; k < specialization.outputs; k++) {
        uint32_t array = ARRAY_OUTPUTS + k;
        UNROLLED for (uint32_t element = 0; element < specialization.width; element++) {
            if (is_inside(place, element))
                store_element(address_of(operands, array, place, element), bytes_of(array),
                              get_element(&out[k], array, element));
        }
    }
}

INLINE void compute_pairs(const Words *in, const Scalars *scalars, Words *out) {
    UNROLLED for (uint32_t word = 0; word < specialization.width / 2; word++) {
        uint32_t arguments[MAX_ARGUMENTS], results[MAX_OUTPUTS], copy = 0;
        UNROLLED for (uint32_t array = 0; array < specialization.arity; array++) {
            arguments[array] = in[array].at[word].narrow;
            copy ^= arguments[array];
        }
        if (specialization.body != BODY_COPY)
            subject_pair(arguments, scalars, results);
        UNROLLED for (uint32_t k = 0; k < specialization.outputs; k++) {
            out[k].at[word].narrow = specialization.body == BODY_COPY ? copy : results[k];
        }
    }
}

INLINE bool has_only_pairs(void) {
    bool pairs = specialization.width > 1;
    UNROLLED for (uint32_t array = 0; array < ARRAY_COUNT; array++) {
        pairs &= bytes_of(array) == 0 || bytes_of(array) == 2;
    }
    return pairs;
}

INLINE void compute(const Words *in, const Scalars *scalars, Words *out) {
    if (has_only_pairs()) {
        compute_pairs(in, scalars, out);
        return;
    }
    UNROLLED for (uint32_t element = 0; element < specialization.width; element++) {
        uint64_t arguments[MAX_ARGUMENTS], results[MAX_OUTPUTS], copy = 0;
        UNROLLED for (uint32_t array = 0; array < specialization.arity; array++) {
            arguments[array] = get_element(&in[array], array, element);
            copy ^= arguments[array];
        }
        if (specialization.body != BODY_COPY)
            subject(arguments, scalars, results);
        UNROLLED for (uint32_t k = 0; k < specialization.outputs; k++) {
            set_element(&out[k], ARRAY_OUTPUTS + k, element,
                        specialization.body == BODY_COPY ? copy : results[k]);
        }
    }
}

// Makes every bit of an input seem to depend on an output, and every bit of that output seem
// needed, at one logic instruction for 32 bits. No value changes.
INLINE void entangle(const Words *out, uint32_t output, uint64_t zero, Words *in, uint32_t input) {
    uint32_t inputs = word_count(input), outputs = word_count(output);
    __builtin_assume(inputs > 0 && outputs > 0);
    UNROLLED for (uint32_t word = 0; word < (inputs > outputs ? inputs : outputs); word++) {
        const Word *from = &out->at[word % outputs];
        uint64_t result = bytes_of(output) == 8 ? from->wide : from->narrow;
        if (bytes_of(input) != bytes_of(output))
            result ^= result << 32 | result >> 32;
        in->at[word % inputs].narrow ^= (uint32_t)result & (uint32_t)zero;
        in->at[word % inputs].wide ^= result & zero;
    }
}

// Pairs inputs with outputs until each has had a turn.
INLINE void feed_back(const Words *out, uint64_t zero, Words *in) {
    uint32_t inputs = specialization.arity, outputs = specialization.outputs;
    __builtin_assume(inputs > 0 && outputs > 0);
    UNROLLED for (uint32_t i = 0; i < (inputs > outputs ? inputs : outputs); i++) {
        entangle(&out[i % outputs], ARRAY_OUTPUTS + i % outputs, zero, &in[i % inputs], i % inputs);
    }
}

INLINE void run_slot(const Operands *operands, const Scalars *scalars, uint64_t slot) {
    uint32_t team = elementwise_team(&specialization);
    uint64_t first = slot / team * team * specialization.width +
                     slot % team * elementwise_vector(&specialization);
    SlotPlace place = {.first = first, .left = (int64_t)(operands->count - first)};
    bool whole = slot < operands->whole_slots;
    Words in[MAX_ARGUMENTS] = {0}, out[MAX_OUTPUTS] = {0};

    if (specialization.load == LOAD_PREDICATED) {
        load_vectors(operands, place, true, in);
        if (splits_vectors() && __builtin_expect(!whole, false))
            load_elements(operands, place, in);
    } else if (__builtin_expect(whole, true)) {
        load_vectors(operands, place, false, in);
        if (team > 1)
            prefetch_vectors(operands, place);
    } else if (place.left <= 0 || !has_partial_slots()) {
        return;
    } else if (splits_vectors()) {
        load_elements(operands, place, in);
    } else {
        load_vectors(operands, place, true, in);
    }

    if (specialization.body == BODY_REPEATED) {
        ROLLED for (uint32_t round = 0; round < (uint32_t)operands->rounds; round++) {
            compute(in, scalars, out);
            feed_back(out, operands->zero, in);
        }
    } else {
        compute(in, scalars, out);
    }

    if (__builtin_expect(whole, true))
        store_vectors(operands, place, false, out);
    else if (splits_vectors())
        store_elements(operands, place, out);
    else if (has_partial_slots())
        store_vectors(operands, place, true, out);
}

KERNEL elementwise(Operands operands) {
    Scalars scalars = operands.scalars;
    if (specialization.scalars_in_memory) {
        UNROLLED for (uint32_t i = 0; i < MAX_SCALARS; i++) {
            scalars.bits[i] = load_element(operands.scalars_address + i * sizeof(uint64_t),
                                           specialization.scalar_bytes[i]);
        }
    }
    uint64_t slot = thread_in_grid();
    if (!specialization.loops) {
        run_slot(&operands, &scalars, slot);
        return;
    }
    uint64_t end = elementwise_slots(&specialization, operands.count);
    uint64_t step = (uint64_t)grid_size() * block_size();
    if (specialization.fetch == FETCH_CONTIGUOUS) {
        slot *= operands.run;
        end = slot + operands.run < end ? slot + operands.run : end;
        step = 1;
    }
    ROLLED for (; slot < end; slot += step) {
        run_slot(&operands, &scalars, slot);
    }
}
