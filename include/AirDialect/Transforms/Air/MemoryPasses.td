// The passes on pointers, handles and memory.
include "AirDialect/PassBase.td"

def AliasRawWords : AirPass<"alias-raw-words"> {
  let summary = "Turn byte-addressed accesses into accesses of word arrays";
  let description = [{
    A buffer is seen as arrays of words on one binding: one for each size in use
    (`views`), 32-bit words alone (`words`), or through its device address
    (`addresses`). A variable gets the one word size that its stores need.

    Each access takes the widest words that its alignment allows. A misaligned
    load is assembled from neighbouring words. A store narrower than a word uses
    an atomic and, then or, so that other threads' bytes survive. A float atomic
    that the device lacks becomes a compare-and-swap loop.

    Pointers are resolved first if they are not yet.
  }];
  let options = [Option<"buffers", "buffers", "std::string", "",
                        "views, words or addresses">];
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
  }];
}

def LiftEmbeddedResources : AirPass<"lift-embedded-resources"> {
  let summary = "Bind the textures and samplers inside argument buffers";
  let description = [{
    Each becomes an argument, numbered by parameter and then by byte offset. Where
    a handle's place is only known at run time, its bytes index a descriptor heap.
  }];
}

def LowerPrivateAtomics : AirPass<"lower-private-atomics"> {
  let summary = "Turn atomics on thread memory into load, operate and store";
  let description = "No other thread sees that memory, and Vulkan has no atomics on it.";
}

def NeutralizeNullChains : AirPass<"neutralize-null-chains"> {
  let summary = "Define accesses through null pointers";
  let description = [{
    An offset from null is null, a load through it gives zero, and a store or
    atomic does nothing. Where a pointer may be null, only its other values access
    memory. Only provable nulls count, among them the buffers that a function
    constant gates off or `--unbound-buffer` names.
  }];
}

def ResolvePointers : AirPass<"resolve-pointers"> {
  let summary = "Turn every pointer and handle into a root and an offset";
  let description = [{
    Afterwards each access names an argument, a variable or `air.address_zero`,
    with at most one `air.offset`. A merge of pointers becomes a merge of offsets,
    with a selector if there are several roots.
  }];
}
