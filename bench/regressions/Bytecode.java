import static org.objectweb.asm.Opcodes.*;

import java.io.IOException;
import java.nio.file.*;
import java.util.*;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.objectweb.asm.*;
import org.objectweb.asm.tree.*;

/**
 * Finds the sites of a jar at which one small fault can be planted, and changes the jar in place.
 *
 * <pre>
 * JAR CLASSES list                     prints the sites of the classes that match, a line each
 * JAR CLASSES probe MARKS              has every site mark a file when it runs
 * JAR CLASSES plant MARKS SITE FAULT   plants one fault, and has only that site mark the file
 * </pre>
 */
public final class Bytecode {
  /** Calls and fields that only tell people what the server does. */
  private static final Pattern REPORTING = Pattern.compile(
      "slf4j|[mM]etric|Stats\\b|Stats[.$]|jmx|Bean|ZooTrace|audit|MessageTracker|StringBu|java/io/Print|logLatency|logRequest");
  private static final Pattern REPORTING_METHOD = Pattern.compile(
      "toString|<clinit>|main|access\\$.*|(dump|print|log[A-Z]|report|registerJMX|unregisterJMX).*|.*(Metric|Stats|Latency|Info$).*");
  private static final int MARKS_PER_SITE = 3;

  private record Site(ClassNode owner, MethodNode method, AbstractInsnNode instruction, int line) {}

  public static void main(String[] args) throws IOException {
    try (FileSystem jar = FileSystems.newFileSystem(Path.of(args[0]))) {
      List<Site> sites = sitesOf(jar, Pattern.compile(args[1]));
      if (args[2].equals("list")) {
        for (Site site : sites) {
          System.out.println(String.join("\t", site.owner.name, site.method.name, "" + site.line, describe(site.instruction)));
        }
        return;
      }
      Map<String, ClassNode> changed = new HashMap<>();
      for (int id = 0; id < sites.size(); id++) {
        if (args[2].equals("plant") && id != Integer.parseInt(args[4])) continue;
        Site site = sites.get(id);
        site.method.instructions.insertBefore(site.instruction, probeOf(site.instruction, id * MARKS_PER_SITE));
        if (args[2].equals("plant")) plant(site, args[5]);
        changed.put(site.owner.name, site.owner);
      }
      for (ClassNode owner : changed.values()) {
        // No change adds a jump or alters the stack at one, so the frames still hold.
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        owner.accept(writer);
        Files.write(jar.getPath(owner.name + ".class"), writer.toByteArray());
      }
      Files.write(jar.getPath("Probe.class"), Bytecode.class.getResourceAsStream("/Probe.class").readAllBytes());
      Files.writeString(jar.getPath("marks.path"), args[3]);
      Files.write(Path.of(args[3]), new byte[sites.size() * MARKS_PER_SITE]);
    }
  }

  private static List<Site> sitesOf(FileSystem jar, Pattern classes) throws IOException {
    List<Site> sites = new ArrayList<>();
    try (Stream<Path> files = Files.walk(jar.getPath("/"))) {
      for (Path file : files.filter(each -> classes.matcher(each.toString()).find()).sorted().toList()) {
        ClassNode owner = new ClassNode();
        new ClassReader(Files.readAllBytes(file)).accept(owner, 0);
        for (MethodNode method : owner.methods) {
          if (REPORTING_METHOD.matcher(method.name).matches()) continue;
          int line = 0;
          for (AbstractInsnNode instruction : method.instructions) {
            if (instruction instanceof LineNumberNode number) line = number.line;
            if (isSite(method, instruction)) sites.add(new Site(owner, method, instruction, line));
          }
        }
      }
    }
    return sites;
  }

  private static boolean isSite(MethodNode method, AbstractInsnNode instruction) {
    if (REPORTING.matcher(nameOf(instruction)).find()) return false;
    int opcode = instruction.getOpcode();
    if (instruction instanceof JumpInsnNode) {
      return opcode != GOTO && !REPORTING.matcher(nameOf(instruction.getPrevious())).find();
    }
    if (instruction instanceof MethodInsnNode call) {
      int next = call.getNext().getOpcode();
      boolean isStatement = call.desc.endsWith(")V") || next == POP || next == POP2;
      return isStatement && !call.name.equals("<init>") && !call.name.equals("addSuppressed");
    }
    return opcode == IINC || (opcode == PUTFIELD && !method.name.equals("<init>"));
  }

  private static String nameOf(AbstractInsnNode instruction) {
    if (instruction instanceof MethodInsnNode call) return call.owner + "." + call.name;
    return instruction instanceof FieldInsnNode field ? field.owner + "." + field.name + " " + field.desc : "";
  }

  /** Its kind, and then a condition's relation or the name of what is called or assigned. */
  private static String describe(AbstractInsnNode instruction) {
    if (instruction instanceof MethodInsnNode call) return "call\t" + call.name;
    if (instruction instanceof FieldInsnNode field) return "assignment\t" + field.name;
    if (instruction instanceof IincInsnNode) return "assignment\ta counter";
    int opcode = instruction.getOpcode();
    return "condition\t" + (opcode > IF_ICMPLE ? "==" : List.of("==", "==", "<", "<", ">", ">").get((opcode - IFEQ) % 6));
  }

  private static InsnList probeOf(AbstractInsnNode instruction, int place) {
    InsnList probe = new InsnList();
    int opcode = instruction.getOpcode();
    boolean isJump = instruction instanceof JumpInsnNode;
    boolean comparesObjects = opcode >= IF_ACMPEQ;
    if (isJump && opcode >= IF_ICMPEQ && opcode <= IF_ACMPNE) probe.add(new InsnNode(DUP2));
    else if (isJump) {
      probe.add(new InsnNode(DUP));
      probe.add(new InsnNode(comparesObjects ? ACONST_NULL : ICONST_0));
    }
    probe.add(new LdcInsnNode(place));
    String type = !isJump ? "(I)V" : comparesObjects ? "(Ljava/lang/Object;Ljava/lang/Object;I)V" : "(III)V";
    probe.add(new MethodInsnNode(INVOKESTATIC, "Probe", isJump ? "compare" : "mark", type));
    return probe;
  }

  private static void plant(Site site, String fault) {
    if (site.instruction instanceof JumpInsnNode jump) {
      // Opcodes come as == != < >= > <=, so a neighbour is the negation, and the four orders mirror into their shifts.
      int first = jump.getOpcode() >= IFNULL ? IFNULL : IFEQ;
      int at = jump.getOpcode() - first;
      jump.setOpcode(first + (fault.equals("negated") ? at ^ 1 : at - at % 6 + 7 - at % 6));
      return;
    }
    List<Type> operands = new ArrayList<>();
    if (site.instruction instanceof MethodInsnNode call) {
      if (call.getOpcode() != INVOKESTATIC) operands.add(Type.getObjectType(call.owner));
      operands.addAll(List.of(Type.getArgumentTypes(call.desc)));
      if (!call.desc.endsWith(")V")) site.method.instructions.remove(call.getNext());
    } else if (site.instruction instanceof FieldInsnNode field) {
      operands.addAll(List.of(Type.getObjectType(field.owner), Type.getType(field.desc)));
    }
    for (Type operand : operands) site.method.instructions.insert(site.instruction, new InsnNode(operand.getSize() == 2 ? POP2 : POP));
    site.method.instructions.set(site.instruction, new InsnNode(NOP));
  }
}
