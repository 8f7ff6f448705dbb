(() => {
  // Reading and filling forms. A form's fields hide its properties of the same name, so those come from the prototype.
  const BUTTONS = ["submit", "button", "reset", "image", "fieldset", "output"];
  const isTicked = (field) => field.type === "checkbox" || field.type === "radio";
  const groups = (form) => {
    if (!(Object.prototype.toString.call(form) === "[object HTMLFormElement]")) throw new TypeError("Element is not a form");
    const named = new Map();
    for (const field of Reflect.get(HTMLFormElement.prototype, "elements", form)) {
      if (field.name && !BUTTONS.includes(field.type)) named.set(field.name, [...(named.get(field.name) ?? []), field]);
    }
    return named;
  };
  const fieldValue = (field) => {
    if (field.type === "select-multiple") return [...field.selectedOptions].map((option) => option.value);
    if (field.type === "checkbox") return field.checked;
    if (field.type === "radio") return field.checked ? field.value : undefined;
    return field.value ?? field.getAttribute("value") ?? "";
  };
  const groupValue = (fields) => {
    if (fields.length === 1) return fieldValue(fields[0]);
    const given = fields.filter((field) => !isTicked(field) || field.checked);
    const values = given.flatMap((field) => (isTicked(field) ? field.value : fieldValue(field)));
    return fields.every((field) => field.type === "radio") ? values[0] : values;
  };
  const assign = (field, name, value) => {
    if (field[name] === value) return;
    // Frameworks such as React watch the element's own property, and ignore an event for a value that they saw being set.
    Reflect.set(Object.getPrototypeOf(field), name, value, field);
    announce(field);
  };
  const announce = (field) => {
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  };
  const fillGroup = (fields, value) => {
    const several = typeof value === "object" && value !== null;
    const values = (several ? Object.values(value) : [value]).map(String);
    let next = 0;
    for (const field of fields) {
      if (field.type === "checkbox" && typeof value === "boolean") assign(field, "checked", value);
      else if (field.type === "checkbox" && fields.length === 1 && !several) assign(field, "checked", Boolean(value));
      else if (isTicked(field)) assign(field, "checked", values.includes(field.value));
      else if (field.type === "select-multiple") {
        for (const option of field.options) option.selected = values.includes(option.value);
        announce(field);
      } else if (field.type === "hidden" && fields.some(isTicked)) continue;
      else if (field.type !== "file" && next < values.length) assign(field, "value", values[several ? next++ : 0]);
    }
  };
  return {
    fieldValue,
    formValues(form, shape) {
      const shaped = (fields) => {
        const value = groupValue(fields);
        if (shape === "list") return fields.length === 1 && isTicked(fields[0]) ? [fields[0].value] : [value].flat();
        return shape === "first" ? [value].flat()[0] : value;
      };
      const given = [...groups(form)].filter(([, fields]) => fields.some((field) => !isTicked(field) || field.checked));
      return Object.fromEntries(given.map(([name, fields]) => [name, shaped(fields)]));
    },
    fill(form, values) {
      const named = groups(form);
      for (const [name, value] of Object.entries(values)) fillGroup(named.get(name) ?? [], value);
    },
    submit(form) {
      groups(form);
      HTMLFormElement.prototype.submit.call(form);
    },
  };
})()
