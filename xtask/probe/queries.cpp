// Times one of LLVM's queries on the cases read from standard input.
//   queries QUERY PASSES   prints the median nanoseconds a call, then each case's answer
// Names are resolved before the clock starts, so LLVM is timed on its own forms of the inputs.
#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <optional>

#include "machine.h"

using namespace llvm;

namespace llvm::AMDGPU {
bool isInlinableLiteralFP16(int16_t, bool hasInv2Pi);
bool isInlinableLiteral32(int32_t, bool hasInv2Pi);
bool isInlinableLiteral64(int64_t, bool hasInv2Pi);
bool isInlinableLiteralV2F16(uint32_t);
unsigned getRegBitWidth(unsigned classID);
MCRegister getMCReg(MCRegister, const MCSubtargetInfo &);
namespace IsaInfo {
unsigned getNumWavesPerEUWithNumVGPRs(const MCSubtargetInfo *, unsigned vgprs, unsigned dynamicBlock);
}
} // namespace llvm::AMDGPU

static Machine machine("gfx900");
static const MCRegisterInfo &info = *machine.registers;
static std::map<std::string, unsigned> registerNumbers, classNumbers;
static int passes;

// Each of these reads one word.
static std::string word() {
  std::string text;
  std::cin >> text;
  return text;
}
static uint64_t number() { return std::stoull(word()); }
static MCPhysReg reg() { return registerNumbers.at(word()); }
static uint16_t classID() { return classNumbers.at(word()); }
// A subregister index is given as the part of v[0:31] that it picks.
static uint16_t subregIndex() {
  static MCRegister whole = info.getRegClass(classNumbers.at("VReg_1024")).getRegister(0);
  return info.getSubRegIndex(whole, reg());
}
static const MCSubtargetInfo *subtarget() {
  static std::map<std::string, Machine> machines;
  std::string processor = word(), features = word();
  return machines.try_emplace(processor + features, processor, features).first->second.subtarget.get();
}

static void print(unsigned answer) { std::cout << answer << '\n'; }
static void print(MCRegister answer) {
  std::cout << (answer ? "$" + StringRef(info.getName(answer)).lower() : "none") << '\n';
}

template <typename Read, typename Query> static void measure(Read read, Query query) {
  std::vector<decltype(read())> cases;
  while (std::cin >> std::ws, !std::cin.eof())
    cases.push_back(read());
  std::vector<double> times;
  for (int pass = 0; pass < passes; pass++) {
    auto start = std::chrono::steady_clock::now();
    for (const auto &arguments : cases) {
      unsigned answer = std::apply(query, arguments);
      asm volatile("" : : "r"(answer));
    }
    times.push_back(std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  std::cout << times[times.size() / 2] / cases.size() << '\n';
  for (const auto &arguments : cases)
    print(std::apply(query, arguments));
}

#define QUERY(name, reads, parameters, call) \
  {name, [] { measure([] { return std::tuple reads; }, [] parameters { return call; }); }}
#define READ(...) {__VA_ARGS__}
#define INLINE(name, call) QUERY(name, READ(number()), (uint64_t bits), AMDGPU::call)

int main(int argc, char **argv) {
  for (unsigned number = 1; number < info.getNumRegs(); number++)
    registerNumbers["$" + StringRef(info.getName(number)).lower()] = number;
  for (const MCRegisterClass &regs : info.regclasses())
    classNumbers[info.getRegClassName(&regs)] = regs.getID();

  const std::map<std::string, std::function<void()>> queries = {
      INLINE("isInlinableLiteralFP16", isInlinableLiteralFP16(bits, true)),
      INLINE("isInlinableLiteral32", isInlinableLiteral32(bits, true)),
      INLINE("isInlinableLiteral64", isInlinableLiteral64(bits, true)),
      INLINE("isInlinableLiteralV2F16", isInlinableLiteralV2F16(bits)),
      QUERY("regsOverlap", READ(reg(), reg()), (MCPhysReg a, MCPhysReg b), info.regsOverlap(a, b)),
      QUERY("getSubReg", READ(reg(), subregIndex()), (MCPhysReg whole, unsigned index), info.getSubReg(whole, index)),
      QUERY("getMatchingSuperReg", READ(reg(), subregIndex(), classID()), (MCPhysReg part, unsigned index, unsigned id),
            info.getMatchingSuperReg(part, index, &info.getRegClass(id))),
      QUERY("MCRegisterClass::contains", READ(classID(), reg()), (unsigned id, MCPhysReg member),
            info.getRegClass(id).contains(member)),
      QUERY("getRegBitWidth", READ(classID()), (unsigned id), AMDGPU::getRegBitWidth(id)),
      QUERY("getMCReg+getEncodingValue", READ(reg(), subtarget()), (MCPhysReg named, const MCSubtargetInfo *target),
            info.getEncodingValue(AMDGPU::getMCReg(named, *target)) & 0xff),
      QUERY("getNumWavesPerEUWithNumVGPRs", READ(unsigned(number()), subtarget()), (unsigned vgprs, const MCSubtargetInfo *target),
            AMDGPU::IsaInfo::getNumWavesPerEUWithNumVGPRs(target, vgprs, 0)),
  };
  if (argc != 3 || !queries.count(argv[1])) {
    std::cerr << "usage: queries QUERY PASSES; the source lists the queries\n";
    return 2;
  }
  std::ios::sync_with_stdio(false);
  passes = std::stoi(argv[2]);
  queries.at(argv[1])();
}
