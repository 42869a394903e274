// What MCRegisterInfo knows about registers, as tab-separated rows. A register is LLVM's number
// for it, which is its row in `registers`, counted from 1; 0 is none.
//
//   registers  MIR name, assembly name, DWARF number in wave32 and wave64, scalar, inline, high half
//   classes    name, bits, allocatable, members
//   subregs    for each register: pairs of subregister index and part
//   dwarf      for each number below 4,200: the register in wave32 and in wave64
//   encode     for each "processor register" read: its encoding
//   relate     for each "a b" read: whether they overlap, and whether a contains b
//   supers     for each "register index class" read: the matching super-register
#include <map>

#include "machine.h"

namespace llvm {
enum AMDGPUDwarfFlavour : unsigned { Wave64, Wave32 };
MCRegisterInfo *createGCNMCRegisterInfo(AMDGPUDwarfFlavour);
struct AMDGPUInstPrinter {
  static const char *getRegisterName(MCRegister);
};
namespace AMDGPU {
MCRegister getMCReg(MCRegister, const MCSubtargetInfo &);
bool isHi16Reg(MCRegister, const MCRegisterInfo &);
bool isInlineValue(MCRegister);
bool isSGPR(MCRegister, const MCRegisterInfo *);
} // namespace AMDGPU
} // namespace llvm

using namespace llvm;

static const MCRegisterInfo &wave32 = *createGCNMCRegisterInfo(Wave32);
static const MCRegisterInfo &info = *createGCNMCRegisterInfo(Wave64);

static void registers() {
  for (unsigned reg = 1; reg < info.getNumRegs(); reg++)
    printf("$%s\t%s\t%d\t%d\t%d\t%d\t%d\n", StringRef(info.getName(reg)).lower().c_str(),
           info.isArtificial(reg) && AMDGPU::isHi16Reg(reg, info) ? "" : AMDGPUInstPrinter::getRegisterName(reg),
           int(wave32.getDwarfRegNum(reg, false)), int(info.getDwarfRegNum(reg, false)),
           AMDGPU::isSGPR(reg, &info), AMDGPU::isInlineValue(reg), AMDGPU::isHi16Reg(reg, info));
}

static void classes() {
  for (const MCRegisterClass &regs : info.regclasses()) {
    StringRef name = info.getRegClassName(&regs);
    if (name.contains("_with_") || name.contains("_and_"))
      continue;
    printf("%s\t%u\t%d", name.data(), regs.getSizeInBits(), regs.isAllocatable());
    for (MCPhysReg reg : regs)
      printf("\t%u", reg);
    puts("");
  }
}

static void subregs() {
  for (unsigned reg = 1; reg < info.getNumRegs(); reg++) {
    printf("%u", reg);
    for (MCSubRegIndexIterator part(reg, &info); part.isValid(); ++part)
      printf("\t%u\t%u", part.getSubRegIndex(), part.getSubReg().id());
    puts("");
  }
}

static void dwarf() {
  for (unsigned number = 0; number < 4200; number++)
    printf("%u\t%u\n", wave32.getLLVMRegNum(number, false).value_or(MCRegister()).id(),
           info.getLLVMRegNum(number, false).value_or(MCRegister()).id());
}

static void encode() {
  std::map<std::string, Machine> machines;
  std::string processor;
  for (unsigned reg; std::cin >> processor >> reg;) {
    const Machine &machine = machines.try_emplace(processor, processor).first->second;
    printf("%u\n", info.getEncodingValue(AMDGPU::getMCReg(reg, *machine.subtarget)));
  }
}

static void relate() {
  for (unsigned a, b; std::cin >> a >> b;)
    printf("%d\t%d\n", info.regsOverlap(a, b), info.isSubRegisterEq(a, b));
}

static void supers() {
  std::map<std::string, const MCRegisterClass *> byName;
  for (const MCRegisterClass &regs : info.regclasses())
    byName[info.getRegClassName(&regs)] = &regs;
  std::string name;
  for (unsigned reg, index; std::cin >> reg >> index >> name;)
    printf("%u\n", info.getMatchingSuperReg(reg, index, byName.at(name)).id());
}

int main(int argc, char **argv) {
  const std::map<std::string, void (*)()> questions = {
      {"registers", registers}, {"classes", classes}, {"subregs", subregs}, {"dwarf", dwarf},
      {"encode", encode},       {"relate", relate},   {"supers", supers}};
  if (argc != 2 || !questions.count(argv[1])) {
    std::cerr << "usage: registers QUESTION; the source lists the questions\n";
    return 2;
  }
  std::ios::sync_with_stdio(false);
  questions.at(argv[1])();
}
