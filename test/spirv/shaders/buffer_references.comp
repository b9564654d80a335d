#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Leaf { float weight; };
layout(buffer_reference, std430) buffer Node { Node next[2]; Leaf leaf; int value; };
layout(push_constant) uniform Roots { Node head; uvec2 spare; };

int follow(Node node, inout Leaf last) {
  last = node.leaf + 1;
  return node.next[1].value;
}

void main() {
  Leaf last = Leaf(spare);
  for (Node node = head; uvec2(node) != uvec2(0); node = node.next[0])
    atomicAdd(node.value, follow(node, last));
  last.weight = 1.0;
}
