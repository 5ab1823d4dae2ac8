#include "harness/device/cpu/meeting.h"

#include <string.h>

enum { WIDTH = 32, MAX_THREADS = 1024, MATRIX_SIDE = 8, MATRIX_ROW_BYTES = 16 };

// A GPU's warp of 32, which runs as several of our narrower Warps. Each set has a bit for each of
// its threads.
typedef struct Squad {
    uint32_t ready, waiting; // the others have ended
    const Meeting *meetings[WIDTH];
    uint32_t parties[WIDTH]; // the threads that each paused with
} Squad;

// The threads of one block.
typedef struct Team {
    Warp *warp;
    uint8_t *memory;
    size_t stride;
    uint32_t squad_count;
    Squad squads[MAX_THREADS / WIDTH];
} Team;

// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is declared
#define FOR_EACH_LANE(lane, set)                                                                   \
    for (uint32_t left_ = (set), lane; left_ && (lane = (uint32_t)__builtin_ctz(left_), 1);        \
         left_ &= left_ - 1)
// NOLINTEND(bugprone-macro-parentheses)

Meeting meeting_describe(const PtxInstruction *instruction, uint32_t resume_at) {
    size_t matrices = ptx_has_modifier(instruction, "x4")   ? 4
                      : ptx_has_modifier(instruction, "x2") ? 2
                                                            : 1;
    size_t reduces = ptx_has_modifier(instruction, "red");
    const struct {
        bool applies;
        size_t least_operands, most_operands, results;
    } forms[] = {
        [MEETING_BARRIER] = {true, 1 + reduces, 2 + reduces, reduces},
        [MEETING_WARP_BARRIER] = {ptx_has_modifier(instruction, "warp"), 1, 1, 0},
        [MEETING_SHUFFLE] = {ptx_is(instruction, "shfl"), 4, 4, 2},
        [MEETING_VOTE] = {ptx_is(instruction, "vote"), 2, 2, 1},
        [MEETING_REDUCE] = {ptx_is(instruction, "redux"), 2, 2, 1},
        [MEETING_ACTIVE_MASK] = {ptx_is(instruction, "activemask"), 0, 0, 1},
        [MEETING_LOAD_MATRIX] = {ptx_is(instruction, "ldmatrix"), 1, 1, matrices},
        [MEETING_STORE_MATRIX] = {ptx_is(instruction, "stmatrix"), 1 + matrices, 1 + matrices, 0},
    };
    size_t kind = G_N_ELEMENTS(forms) - 1;
    while (!forms[kind].applies)
        kind--;
    const char *mode = ptx_modifier_among(
        instruction, "up down bfly idx all any uni ballot add min max and or xor popc trans");
    return (Meeting){.instruction = instruction,
                     .kind = (MeetingKind)kind,
                     .mode = mode ? mode : "",
                     .least_operands = forms[kind].least_operands,
                     .most_operands = forms[kind].most_operands,
                     .results = forms[kind].results,
                     .resume_at = resume_at};
}

int meeting_pause(Warp *warp, uint64_t mask, const Meeting *meeting) {
    Squad *squad = &warp->team->squads[warp->first_thread / WIDTH];
    uint32_t party = (uint32_t)mask << warp->first_thread % WIDTH;
    squad->waiting |= party;
    FOR_EACH_LANE (lane, party) {
        squad->meetings[lane] = meeting;
        squad->parties[lane] = party;
    }
    return 1;
}

static uint32_t thread_of(const Team *team, const Squad *squad, uint32_t lane) {
    return (uint32_t)(squad - team->squads) * WIDTH + lane;
}

static uint32_t *operand(const Team *team, const Squad *squad, uint32_t lane, size_t index) {
    uint32_t thread = thread_of(team, squad, lane);
    uint8_t *rows = team->memory + thread / LANES * team->stride + team->warp->local_bytes * LANES;
    return (uint32_t *)rows + index * LANES + thread % LANES;
}

static uint32_t *result(const Team *team, const Squad *squad, uint32_t lane, size_t index) {
    return operand(team, squad, lane, MEETING_OPERANDS + index);
}

static bool fail(Team *team, const Squad *squad, uint32_t lane, WarpFaultKind kind,
                 uint64_t address) {
    team->warp->fault = (WarpFault){kind, squad->meetings[lane]->instruction, team->warp->group,
                                    thread_of(team, squad, lane), address};
    return false;
}

static void release(Squad *squad, uint32_t lanes) {
    squad->waiting &= ~lanes;
    squad->ready |= lanes;
}

// PTX leaves open what comes from a thread that takes no part. Here it is a NaN.
static void shuffle(const Team *team, const Squad *squad, uint32_t members, char mode) {
    FOR_EACH_LANE (lane, members) {
        int own = (int)lane, step = (int)(*operand(team, squad, lane, 1) % WIDTH);
        uint32_t control = *operand(team, squad, lane, 2);
        int segment = (int)(control >> 8 & 31), first = own & segment;
        int limit = first | ((int)(control % WIDTH) & ~segment);
        int source = mode == 'u'   ? own - step
                     : mode == 'd' ? own + step
                     : mode == 'b' ? own ^ step
                                   : first | (step & ~segment);
        bool is_inside = mode == 'u' ? source >= limit : source <= limit;
        uint32_t from = is_inside ? (uint32_t)source : lane;
        *result(team, squad, lane, 0) =
            members >> from & 1 ? *operand(team, squad, from, 0) : UINT32_MAX;
        *result(team, squad, lane, 1) = is_inside;
    }
}

static uint32_t vote(const Team *team, const Squad *squad, uint32_t members, const char *mode) {
    uint32_t ballot = 0;
    FOR_EACH_LANE (lane, members)
        ballot |= (uint32_t)(*operand(team, squad, lane, 0) != 0) << lane;
    return g_str_equal(mode, "all")   ? ballot == members
           : g_str_equal(mode, "any") ? ballot != 0
           : g_str_equal(mode, "uni") ? ballot == 0 || ballot == members
                                      : ballot;
}

static uint32_t reduce(const Team *team, const Squad *squad, uint32_t members,
                       const Meeting *meeting) {
    const char *mode = meeting->mode;
    uint32_t sign = meeting->instruction->types[0]->kind == PTX_SIGNED ? UINT32_C(1) << 31 : 0;
    uint32_t total = *operand(team, squad, (uint32_t)__builtin_ctz(members), 0);
    FOR_EACH_LANE (lane, members & (members - 1)) {
        uint32_t value = *operand(team, squad, lane, 0);
        total = g_str_equal(mode, "min")   ? MIN(total ^ sign, value ^ sign) ^ sign
                : g_str_equal(mode, "max") ? MAX(total ^ sign, value ^ sign) ^ sign
                : g_str_equal(mode, "and") ? total & value
                : g_str_equal(mode, "or")  ? total | value
                : g_str_equal(mode, "xor") ? total ^ value
                                           : total + value;
    }
    return total;
}

// Thread 8m + r gives the address of row r of matrix m, and each thread holds two neighbouring
// 16-bit elements of every matrix, counted along its rows or, with .trans, its columns.
static bool move_matrices(Team *team, const Squad *squad, const Meeting *meeting) {
    bool stores = meeting->kind == MEETING_STORE_MATRIX, transposes = *meeting->mode;
    const Region *shared = &team->warp->shared;
    for (uint32_t lane = 0;
         lane < (stores ? meeting->operands - 1 : meeting->results) * MATRIX_SIDE; lane++) {
        uint64_t offset = *operand(team, squad, lane, 0);
        if (offset % MATRIX_ROW_BYTES || offset + MATRIX_ROW_BYTES > shared->bytes)
            return fail(team, squad, lane,
                        offset % MATRIX_ROW_BYTES ? FAULT_MISALIGNED : FAULT_OUT_OF_BOUNDS,
                        REGION_ADDRESS(REGION_SHARED) + offset);
        uint32_t matrix = lane / MATRIX_SIDE, row = lane % MATRIX_SIDE;
        for (uint32_t column = 0; column < MATRIX_SIDE; column++) {
            uint32_t place = transposes ? column * MATRIX_SIDE + row : row * MATRIX_SIDE + column;
            uint32_t *word = stores ? operand(team, squad, place / 2, 1 + matrix)
                                    : result(team, squad, place / 2, matrix);
            uint8_t *held = (uint8_t *)word + place % 2 * sizeof(uint16_t);
            uint8_t *stored = shared->start + offset + column * sizeof(uint16_t);
            memcpy(stores ? stored : held, stores ? held : stored, sizeof(uint16_t));
        }
    }
    return true;
}

static bool perform(Team *team, const Squad *squad, uint32_t members, const Meeting *meeting) {
    if (meeting->kind >= MEETING_LOAD_MATRIX)
        return move_matrices(team, squad, meeting);
    if (meeting->kind == MEETING_SHUFFLE) {
        shuffle(team, squad, members, *meeting->mode);
        return true;
    }
    uint32_t value = meeting->kind == MEETING_VOTE     ? vote(team, squad, members, meeting->mode)
                     : meeting->kind == MEETING_REDUCE ? reduce(team, squad, members, meeting)
                                                       : members;
    FOR_EACH_LANE (lane, members)
        *result(team, squad, lane, 0) = value;
    return true;
}

static bool names_members(const Meeting *meeting) {
    return meeting->kind >= MEETING_WARP_BARRIER && meeting->kind <= MEETING_REDUCE;
}

static uint32_t named_members(const Team *team, const Squad *squad, uint32_t lane) {
    return *operand(team, squad, lane, squad->meetings[lane]->operands - 1);
}

// The threads that wait for the same thing as `lane`. Those that name their members may do so at
// different lines.
static uint32_t companions(const Team *team, const Squad *squad, uint32_t lane) {
    const Meeting *own = squad->meetings[lane];
    uint32_t found = 0;
    FOR_EACH_LANE (other, squad->waiting) {
        const Meeting *meeting = squad->meetings[other];
        bool is_same = meeting == own || (names_members(own) && meeting->kind == own->kind &&
                                          g_str_equal(meeting->mode, own->mode));
        if (is_same && (!names_members(own) ||
                        named_members(team, squad, other) == named_members(team, squad, lane)))
            found |= UINT32_C(1) << other;
    }
    return found;
}

// Lets go each group of a warp that is complete. Threads that have ended are not waited for, except
// by the matrix moves.
static bool meet_in_warp(Team *team, Squad *squad) {
    for (uint32_t left = squad->waiting; left;) {
        uint32_t lane = (uint32_t)__builtin_ctz(left);
        const Meeting *meeting = squad->meetings[lane];
        if (meeting->kind == MEETING_BARRIER) {
            left &= ~squad->parties[lane];
            continue;
        }
        uint32_t present = companions(team, squad, lane);
        uint32_t wanted = names_members(meeting)
                              ? named_members(team, squad, lane) & (squad->waiting | squad->ready)
                          : meeting->kind == MEETING_ACTIVE_MASK ? present
                                                                 : UINT32_MAX;
        if (present & ~wanted)
            return fail(team, squad, (uint32_t)__builtin_ctz(present & ~wanted), FAULT_NOT_A_MEMBER,
                        0);
        left &= ~present;
        if (present != wanted)
            continue;
        if (!perform(team, squad, present, meeting))
            return false;
        release(squad, present);
    }
    return true;
}

// The barrier at which all of a warp's remaining threads wait, or -1.
static int64_t barrier_of(const Team *team, const Squad *squad) {
    int64_t number = -1;
    for (uint32_t left = squad->ready ? 0 : squad->waiting; left;) {
        uint32_t lane = (uint32_t)__builtin_ctz(left), own = *operand(team, squad, lane, 0);
        if (squad->meetings[lane]->kind != MEETING_BARRIER || (number >= 0 && own != number))
            return -1;
        number = own;
        left &= ~squad->parties[lane];
    }
    return number;
}

// bar.red counts or combines a predicate, its last operand, over the warps in `squads`.
static void reduce_at_barrier(Team *team, uint32_t squads, const Meeting *meeting) {
    uint32_t count = 0, holding = 0;
    const Squad *end = team->squads + team->squad_count;
    for (const Squad *squad = team->squads; squad < end; squad++) {
        FOR_EACH_LANE (lane, squads >> (squad - team->squads) & 1 ? squad->waiting : 0) {
            count++;
            holding += *operand(team, squad, lane, squad->meetings[lane]->operands - 1) != 0;
        }
    }
    uint32_t value = g_str_equal(meeting->mode, "and")  ? holding == count
                     : g_str_equal(meeting->mode, "or") ? holding > 0
                                                        : holding;
    for (const Squad *squad = team->squads; squad < end; squad++)
        FOR_EACH_LANE (lane, squads >> (squad - team->squads) & 1 ? squad->waiting : 0)
            *result(team, squad, lane, 0) = value;
}

// A barrier counts whole warps: as many as it names, or else all that have not ended.
static void meet_at_barriers(Team *team) {
    int64_t numbers[MAX_THREADS / WIDTH];
    int remaining = 0;
    for (uint32_t i = 0; i < team->squad_count; i++) {
        numbers[i] = barrier_of(team, &team->squads[i]);
        remaining += (team->squads[i].waiting | team->squads[i].ready) != 0;
    }
    for (uint32_t i = 0; i < team->squad_count; i++) {
        const Squad *squad = &team->squads[i];
        if (numbers[i] < 0)
            continue;
        uint32_t lane = (uint32_t)__builtin_ctz(squad->waiting), present = 0;
        const Meeting *meeting = squad->meetings[lane];
        int wanted = meeting->operands == meeting->most_operands
                         ? (int)(*operand(team, squad, lane, 1) / WIDTH)
                         : remaining;
        for (uint32_t j = i; j < team->squad_count && __builtin_popcount(present) < wanted; j++)
            present |= (uint32_t)(numbers[j] == numbers[i]) << j;
        if (__builtin_popcount(present) < wanted)
            continue;
        if (meeting->results)
            reduce_at_barrier(team, present, meeting);
        FOR_EACH_LANE (j, present) {
            release(&team->squads[j], team->squads[j].waiting);
            numbers[j] = -1;
        }
    }
}

static bool run_ready(Team *team, Squad *squad, WarpFunction *code) {
    Warp *warp = team->warp;
    while (squad->ready) {
        uint32_t lane = (uint32_t)__builtin_ctz(squad->ready), first = lane / LANES * LANES;
        const Meeting *meeting = squad->meetings[lane];
        uint32_t party = squad->ready &
                         (meeting ? squad->parties[lane] : UINT32_MAX >> (WIDTH - LANES) << first);
        squad->ready &= ~party;
        warp->first_thread = thread_of(team, squad, first);
        warp->local = team->memory + warp->first_thread / LANES * team->stride;
        warp->resume_at = meeting ? meeting->resume_at : 0;
        if (!code(warp, party >> first))
            return false;
    }
    return true;
}

static bool run_team(Team *team, WarpFunction *code, bool reversed) {
    Squad *end = team->squads + team->squad_count;
    for (bool is_moving = true; is_moving;) {
        for (uint32_t i = 0; i < team->squad_count; i++) {
            Squad *squad = reversed ? end - 1 - i : team->squads + i;
            while (squad->ready)
                if (!run_ready(team, squad, code) || !meet_in_warp(team, squad))
                    return false;
        }
        meet_at_barriers(team);
        is_moving = false;
        for (const Squad *squad = team->squads; squad < end; squad++)
            is_moving |= squad->ready != 0;
    }
    for (const Squad *squad = team->squads; squad < end; squad++)
        if (squad->waiting)
            return fail(team, squad, (uint32_t)__builtin_ctz(squad->waiting), FAULT_WAITS_FOR_EVER,
                        0);
    return true;
}

bool meeting_run_block(Warp *warp, WarpFunction *code, size_t stride, bool reversed) {
    Team team; // too large to clear for each block
    team.warp = warp;
    team.memory = warp->local;
    team.stride = stride;
    team.squad_count = (warp->block + WIDTH - 1) / WIDTH;
    for (uint32_t i = 0; i < team.squad_count; i++)
        team.squads[i] =
            (Squad){.ready = UINT32_MAX >> (WIDTH - MIN(warp->block - i * WIDTH, WIDTH))};
    warp->team = &team;
    bool done = run_team(&team, code, reversed);
    warp->local = team.memory;
    warp->team = NULL;
    return done;
}
