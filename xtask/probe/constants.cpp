// LLVM's answers about constants and operand types.
//
//   constants types        each operand type: number, is KIMM, is floating, is inline-only
//   constants PROCESSOR    each type's inline patterns, among all of 16 bits and those on stdin
#include "machine.h"

#include <cinttypes>
#include <optional>

namespace llvm::AMDGPU {
bool isInlinableLiteral32(int32_t, bool);
bool isInlinableLiteral64(int64_t, bool);
bool isInlinableLiteralI16(int32_t, bool);
bool isInlinableLiteralFP16(int16_t, bool);
bool isInlinableLiteralBF16(int16_t, bool);
std::optional<unsigned> getInlineEncodingV2I16(uint32_t);
std::optional<unsigned> getInlineEncodingV2F16(uint32_t);
std::optional<unsigned> getInlineEncodingV2BF16(uint32_t);
bool isPKFMACF16InlineConstant(uint32_t, bool);
bool isKImmOperand(const MCInstrDesc &, unsigned);
bool isSISrcFPOperand(const MCInstrDesc &, unsigned);
bool isSISrcInlinableOperand(const MCInstrDesc &, unsigned);
} // namespace llvm::AMDGPU

using namespace llvm;
using namespace llvm::AMDGPU;

static void printTypes() {
  // A description finds its operands after the last description of its table.
  struct {
    MCInstrDesc description;
    MCOperandInfo operand;
  } table = {};
  table.description.NumOperands = 1;
  for (unsigned type = 0; type < 40; ++type) {
    table.operand.OperandType = MCOI::OPERAND_FIRST_TARGET + type;
    printf("%u\t%d\t%d\t%d\n", type, isKImmOperand(table.description, 0),
           isSISrcFPOperand(table.description, 0), isSISrcInlinableOperand(table.description, 0));
  }
}

template <typename Test>
static void printInline(const char *type, const std::vector<uint64_t> &patterns, unsigned width,
                        Test isInline) {
  printf("%s\t", type);
  for (uint64_t bits : patterns)
    if ((width == 64 || bits >> width == 0) && isInline(bits))
      printf("%" PRIx64 " ", bits);
  printf("\n");
}

int main(int argc, char **argv) {
  if (argc != 2)
    return 2;
  if (std::string(argv[1]) == "types")
    return printTypes(), 0;

  Machine machine(argv[1]);
  bool inv2Pi = machine.subtarget->checkFeatures("+inv-2pi-inline-imm");
  bool gfx11 = machine.subtarget->checkFeatures("+gfx11-insts");
  std::vector<uint64_t> patterns;
  for (uint64_t bits = 0; bits < 65536; ++bits)
    patterns.push_back(bits);
  for (uint64_t bits; scanf("%" SCNx64, &bits) == 1;)
    patterns.push_back(bits);

  printInline("i16", patterns, 16, [&](int16_t bits) { return isInlinableLiteralI16(bits, inv2Pi); });
  printInline("f16", patterns, 16, [&](int16_t bits) { return isInlinableLiteralFP16(bits, inv2Pi); });
  printInline("bf16", patterns, 16, [&](int16_t bits) { return isInlinableLiteralBF16(bits, inv2Pi); });
  for (const char *type : {"i32", "f32", "v2i32", "v2f32"})
    printInline(type, patterns, 32, [&](int32_t bits) { return isInlinableLiteral32(bits, inv2Pi); });
  for (const char *type : {"i64", "u64", "f64"})
    printInline(type, patterns, 64, [&](int64_t bits) { return isInlinableLiteral64(bits, inv2Pi); });

  // LLVM's packed functions take no processor, as each one with packed instructions has 1/(2 pi).
  auto exists = [&](std::optional<unsigned> code) { return code && (inv2Pi || *code != 248); };
  printInline("v2i16", patterns, 32, [&](uint32_t bits) { return exists(getInlineEncodingV2I16(bits)); });
  printInline("v2f16", patterns, 32, [&](uint32_t bits) { return exists(getInlineEncodingV2F16(bits)); });
  printInline("v2bf16", patterns, 32, [&](uint32_t bits) { return exists(getInlineEncodingV2BF16(bits)); });
  if (inv2Pi)
    printInline("v2f16-splat", patterns, 32, [&](uint32_t bits) { return isPKFMACF16InlineConstant(bits, gfx11); });
}
