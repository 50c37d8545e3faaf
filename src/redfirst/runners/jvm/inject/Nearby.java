package redfirst;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.*;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Wrong values of the right type and sign. A check of the type, of null or of a loose bound lets them through.
 * Each method returns the very object that it was given when it has nothing to offer.
 */
@SuppressWarnings({"unchecked", "rawtypes"})
final class Nearby {
    /** A library's collection takes several levels of its own. Past the first few, only so many values are visited. */
    private static final int DEPTH = 10, WHOLE_LEVELS = 4, DEEP_VALUES = 1000;
    private static int deepValues;

    static Object near(Object value) {
        deepValues = 0;
        Object other = near(value, DEPTH);
        boolean plain = value == null || value instanceof Collection || value instanceof Map
                || value instanceof Optional || value instanceof Enum || value.getClass().isArray()
                || value.getClass().getName().matches("kotlin\\.(Unit|coroutines.*)");
        // Nothing is near a function or a handle. Null at least shows whether a test uses it.
        return other == value && !plain ? null : other;
    }

    /** One item more or fewer, for tests that count. */
    static Object resized(Object value) {
        if (value instanceof Stream) {
            return ((Stream) value).skip(1);
        }
        boolean array = value != null && value.getClass().isArray();
        if (array && Array.getLength(value) > 0) {
            Object other = Array.newInstance(value.getClass().getComponentType(), Array.getLength(value) - 1);
            System.arraycopy(value, 0, other, 0, Array.getLength(other));
            return other;
        }
        if (!(value instanceof Collection)) {
            return value;
        }
        List items = new ArrayList((Collection) value);
        if (items.size() > 1 || items.size() == 1 && value instanceof Set) {
            items.remove(items.size() - 1);
        } else {
            items.add(items.isEmpty() ? null : items.get(0));
        }
        try {
            return refilled((Collection) value, items);
        } catch (ReflectiveOperationException | RuntimeException refused) {
            return value;
        }
    }

    private static Object near(Object value, int depth) {
        try {
            boolean tooDeep = depth == 0 || depth <= DEPTH - WHOLE_LEVELS && ++deepValues > DEEP_VALUES;
            return value == null || tooDeep ? value : change(value, depth - 1);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError refused) {
            return value;
        }
    }

    private static Object change(Object value, int depth) throws ReflectiveOperationException {
        if (value instanceof Boolean) return !(Boolean) value;
        if (value instanceof Number) return number((Number) value);
        if (value instanceof Character) {
            String other = shifted(value.toString());
            return other.charAt(other.length() - 1);
        }
        if (value instanceof String) return shifted((String) value);
        if (value instanceof StringBuilder) return new StringBuilder(shifted(value.toString()));
        if (value instanceof Enum) {
            Object[] all = ((Enum) value).getDeclaringClass().getEnumConstants();
            return all[(((Enum) value).ordinal() + 1) % all.length];
        }
        if (value instanceof Duration) return ((Duration) value).plusSeconds(1);
        if (value instanceof LocalTime) return ((LocalTime) value).plusMinutes(1);
        if (value instanceof Temporal) return ((Temporal) value).plus(1, ChronoUnit.DAYS);
        if (value.getClass() == Date.class) return new Date(((Date) value).getTime() + 86_400_000);
        if (value instanceof UUID) return new UUID(((UUID) value).getMostSignificantBits(), 1);
        if (value instanceof Path) return ((Path) value).resolveSibling("x" + ((Path) value).getFileName());
        if (value instanceof Stream) return depth == DEPTH - 1 ? ((Stream) value).map(item -> near(item, depth)) : value;
        if (value.getClass() == CompletableFuture.class) return ((CompletableFuture) value).thenApply(Nearby::near);
        if (value instanceof Optional) {
            Object item = ((Optional) value).orElse(null);
            Object other = near(item, depth);
            return item == null ? value : other == item ? Optional.empty() : Optional.of(other);
        }
        if (value.getClass().isArray()) return array(value, depth);
        boolean standard = value.getClass().getName().matches("(java|kotlin)\\..*");
        if (standard && value instanceof Collection) return collection((Collection) value, depth);
        if (standard && value instanceof Map) return map((Map) value, depth);
        return withNearFields(value, depth);
    }

    private static Object number(Number value) {
        int step = value.doubleValue() < 0 ? -1 : 1;
        double scaled = value.doubleValue() * 1.5;
        double real = scaled == value.doubleValue() || Double.isNaN(scaled) ? 0.5 : scaled;
        if (value instanceof Integer) return value.intValue() + step;
        if (value instanceof Long) return value.longValue() + step;
        if (value instanceof Short) return (short) (value.shortValue() + step);
        if (value instanceof Byte) return (byte) (value.byteValue() + step);
        if (value instanceof Double) return real;
        if (value instanceof Float) return (float) real;
        if (value instanceof BigDecimal) return ((BigDecimal) value).add(BigDecimal.valueOf(step));
        if (value instanceof BigInteger) return ((BigInteger) value).add(BigInteger.valueOf(step));
        return value;
    }

    private static String shifted(String text) {
        StringBuilder other = new StringBuilder();
        for (char letter : text.toCharArray()) {
            int last = "zZ9".indexOf(letter);
            boolean plain = letter < 128 && Character.isLetterOrDigit(letter);
            other.append(last >= 0 ? "aA0".charAt(last) : plain ? (char) (letter + 1) : letter);
        }
        return other.toString().equals(text) ? text + "x" : other.toString();
    }

    private static Object array(Object value, int depth) {
        Object other = Array.newInstance(value.getClass().getComponentType(), Array.getLength(value));
        boolean differs = false;
        for (int at = 0; at < Array.getLength(value); at++) {
            Object item = Array.get(value, at);
            Object changed = near(item, depth);
            differs |= changed != item;
            Array.set(other, at, changed);
        }
        return differs ? other : value;
    }

    private static Object collection(Collection value, int depth) throws ReflectiveOperationException {
        List items = new ArrayList();
        boolean differs = false;
        for (Object item : value) {
            Object changed = near(item, depth);
            differs |= changed != item;
            items.add(changed);
        }
        return differs ? refilled(value, items) : depth == DEPTH - 1 ? resized(value) : value;
    }

    /** Code can name a public class, so that one is kept. For any other, it knows only the interface. */
    private static Object refilled(Collection like, List items) throws ReflectiveOperationException {
        Collection other = isNameable(like) ? like.getClass().getConstructor().newInstance()
                : like instanceof SortedSet ? new TreeSet() : like instanceof Set ? new LinkedHashSet() : new LinkedList();
        other.addAll(items);
        return other;
    }

    private static Object map(Map<Object, Object> value, int depth) throws ReflectiveOperationException {
        Map other = isNameable(value) ? value.getClass().getConstructor().newInstance()
                : value instanceof SortedMap ? new TreeMap() : new LinkedHashMap();
        boolean differs = false;
        for (Map.Entry entry : value.entrySet()) {
            Object changed = near(entry.getValue(), depth);
            differs |= changed != entry.getValue();
            other.put(entry.getKey(), changed);
        }
        return differs ? other : value;
    }

    private static boolean isNameable(Object value) {
        return Modifier.isPublic(value.getClass().getModifiers()) && !value.getClass().getName().startsWith("kotlin.");
    }

    private static Object withNearFields(Object value, int depth) throws ReflectiveOperationException {
        Class<?> kind = value.getClass();
        if (kind.isSynthetic() || kind.getClassLoader() == null) {
            return value;
        }
        List<Field> fields = new ArrayList<>();
        List<Object> values = new ArrayList<>();
        boolean differs = false;
        for (Class<?> owner = kind; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    field.setAccessible(true);
                    Object item = field.get(value);
                    Object changed = field.isSynthetic() ? item : near(item, depth);
                    differs |= changed != item;
                    fields.add(field);
                    values.add(changed);
                }
            }
        }
        if (!differs) {
            return value;
        }
        if (kind.getSuperclass().getName().equals("java.lang.Record")) {
            Constructor<?> canonical = kind.getDeclaredConstructor(fields.stream().map(Field::getType).toArray(Class[]::new));
            canonical.setAccessible(true);
            return canonical.newInstance(values.toArray());
        }
        Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        Object other = unsafe.getType().getMethod("allocateInstance", Class.class).invoke(unsafe.get(null), kind);
        for (int at = 0; at < fields.size(); at++) {
            fields.get(at).set(other, values.get(at));
        }
        return other;
    }
}
