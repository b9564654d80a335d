// The passes on pointers, handles and memory.
include "AirDialect/PassBase.td"

def UseDeclaredTypes : AirPass<"use-declared-types"> {
  let summary = "For MSL, access buffers by the members and elements that the source declares";
  let description = [{
    An offset is taken apart into an index for each array and a member of each struct. An
    access that does not fit, such as one of padding or through a cast, is left to
    `--alias-raw-words`. So are all, for other targets or with `--buffers`. It needs
    `--resolve-pointers` first.

    | Pattern | What it does |
    |---|---|
    | `load-elements`, `store-elements` | Accesses the declared numbers that the bytes cover |
    | `atomic-on-element` | Keeps an atomic on a number of its own type |
  }];
}

def AliasRawWords : AirPass<"alias-raw-words"> {
  let summary = "Turn byte-addressed accesses into accesses of word arrays";
  let description = [{
    A buffer is seen as arrays of words on one binding: one for each size in use
    (`views`), 32-bit words alone (`words`), or through its device address
    (`addresses`). A variable gets the one word size that its stores need.
    `--print-word-layout` shows these choices. It needs `--resolve-pointers` first.

    | Pattern | What it does |
    |---|---|
    | `load-covering-words` | Loads the widest words that the alignment allows |
    | `load-shifted-words` | Loads from anywhere, by shifting neighbouring words |
    | `drop-unread-store` | Removes a store to a variable that nothing reads |
    | `store-whole-words` | Stores the widest words that the alignment allows |
    | `store-into-own-word` | Stores part of a thread's word: load, change, store |
    | `store-into-shared-word` | Stores part of a word with an atomic and, then or, so that other threads' bytes survive |
    | `load-tile-from-words`, `store-tile-in-words` | Gives a tile the index of its first word |
    | `atomic-on-word` | Keeps an atomic on integers, or one that only moves a float |
    | `atomic-inside-word` | Makes an 8- or 16-bit atomic a compare-and-swap loop |
    | `atomic-float-add` | Uses the device's atomic addition of floats |
    | `atomic-float-loop` | Makes any other float atomic a compare-and-swap loop |

    An access that no pattern takes is an error.
  }];
  let options = [Option<"buffers", "buffers", "std::string", "",
                        "views, words or addresses; it stays in the module as --buffers does">];
}

def GuardBounds : AirPass<"guard-bounds"> {
  let summary = "Keep every access inside its object";
  let description = [{
    For shaders from an untrusted guest. A load outside gives zero, and a store or
    atomic does nothing. A driver that runs an access although its test failed finds
    its position moved inside. Lengths come from the buffer table, and a pointer loaded
    from memory is checked against the host's address ranges. Indices into arrays
    of textures and samplers are clamped, and texel positions are checked.

    It must come before `--lower-air`, or be given as its option.

    Its patterns are `guard-load`, `guard-store` and `guard-atomic`. With one switched
    off, those accesses are not guarded.
  }];
}

def LiftConstantData : AirPass<"lift-constant-data"> {
  let summary = "Move large constant tables to a buffer that the host binds";
  let description = [{
    Drivers copy a table that is part of the module into each thread's memory. With
    `--constant-data=buffer`, those of more than 256 bytes are joined in one new argument,
    whose bytes are in reflection. An offset is clamped to its own table.

    It needs `--resolve-pointers`. Its pattern is `read-constant-data`.
  }];
}

def LiftEmbeddedResources : AirPass<"lift-embedded-resources"> {
  let summary = "Bind the textures and samplers inside argument buffers";
  let description = [{
    Each becomes an argument, numbered by parameter and then by byte offset.

    | Pattern | The load of a handle becomes |
    |---|---|
    | `lift-fixed-handle` | The argument, if the handle's place is known |
    | `lift-array-element` | An element of the argument, if only an index into its array is not |
    | `lift-to-heap` | Otherwise an element of a descriptor heap, which the handle's bytes index |
  }];
}

def LowerPrivateAtomics : AirPass<"lower-private-atomics"> {
  let summary = "Turn atomics on thread memory into load, operate and store";
  let description = [{
    No other thread sees that memory, and Vulkan has no atomics on it. An atomic
    through a generic pointer stays if that may lead anywhere else.

    Its pattern is `private-atomic`.
  }];
}

def NeutralizeNullChains : AirPass<"neutralize-null-chains"> {
  let summary = "Define accesses through null pointers";
  let description = [{
    An offset from null is null, a load through it gives zero, and a store or
    atomic does nothing. Only provable nulls count, among them the buffers that a
    function constant gates off or that `--null-unbound-buffers` has replaced.
    Without this pass, `--resolve-pointers` refuses such an access.

    | Pattern | What it does |
    |---|---|
    | `fold-null-offset` | Makes an offset from null null |
    | `drop-null-access` | Removes an access whose pointer is always null |
    | `guard-null-access` | Puts an access whose pointer may be null under a test, unless it is under one |
  }];
}

def NullUnboundBuffers : AirPass<"null-unbound-buffers"> {
  let summary = "Replace the buffers that `--unbound-buffer` names by null";
  let description = [{
    They are then unused, and need no descriptor.

    Its pattern is `null-unbound-buffer`.
  }];
}

def PrintOffsetAlignment : AirPass<"print-offset-alignment"> {
  let summary = "Show the low bits that are known of each offset's index";
  let description = [{
    A remark at each `air.offset` gives what `LowBitsAnalysis` has found. After
    `--resolve-pointers`, the index is an access's byte offset in its root.
  }];
}

def PrintPointerRoots : AirPass<"print-pointer-roots"> {
  let summary = "Show where each pointer and handle may lead";
  let description = [{
    A remark at each op that derives one gives what `PointerAnalysis` has found: the
    arguments and variables, and the offsets in them. A root is exposed if the program
    computes with the bytes of a pointer to it, or stores them in a buffer.
  }];
}

def PrintWordLayout : AirPass<"print-word-layout"> {
  let summary = "Show the words that `--alias-raw-words` would use";
  let description = [{
    A remark at each access gives what `WordLayout` has found: the alignment of the
    access, and the words of its root. It needs `--resolve-pointers` first.
  }];
}

def ResolvePointers : AirPass<"resolve-pointers"> {
  let summary = "Turn every pointer and handle into a root and an offset";
  let description = [{
    Afterwards each access names an argument, a variable or `air.address_zero`,
    with at most one `air.offset`. A merge of pointers becomes a merge of offsets,
    and one of selectors if there are several roots. A null texture gives zeros.

    It needs `--structurize` first, `--null-unbound-buffers` if a buffer is unbound,
    and `--neutralize-null-chains` if an access may go through null.

    It is a dialect conversion, and an op that no pattern takes is an error.

    | Family | Patterns |
    |---|---|
    | Offsets | `resolve-offset`, `resolve-space-cast`, `resolve-null`, `resolve-undef` |
    | Merges | `resolve-select`, `resolve-if`, `resolve-loop`, `resolve-call` |
    | Accesses | `access-one-root`, `access-chosen-root`, `access-no-root` |
    | Bytes | `load-pointer`, `store-pointer`, `resolve-to-integer`, `resolve-from-integer` |
    | Handles | `branch-on-handle`, `sample-every-handle` |
    | Comparisons | `compare-with-null`, `compare-addresses`, `compare-offsets` |
    | Bounds | `resolve-in-bounds` |
  }];
}

def ShareBindings : AirPass<"share-bindings"> {
  let summary = "Fit the buffers into the storage buffers that a stage has";
  let description = [{
    The buffers of `--share-binding` come to share one binding. If the entry still needs
    more storage buffers than `--device-profile` has, small constant buffers become uniform
    buffers, and then further ones share: first those that are only read, from the last.

    It needs `--resolve-pointers`, and only marks arguments for `--alias-raw-words`.
  }];
}

def TranslateGuestAddresses : AirPass<"translate-guest-addresses"> {
  let summary = "Look each address that the shader follows up in the address ranges";
  let description = [{
    With `--guest-addresses`, every address that a shader sees is its guest's. It becomes the
    device's only for an access, so pointers can be stored and compared as they are. An
    access that lies in no range does nothing, and gives zero.

    It needs `--resolve-pointers`. Its pattern is `translate-address`.
  }];
}
